//! The compiled tables that the command keeps between starts.

use std::path::PathBuf;

use oas_mcp_tests::document;
use rmcp::ServiceExt;
use rmcp::transport::TokioChildProcess;

use crate::Folder;

const SPLIT: &str = "
paths:
  /pets:
    get:
      operationId: listPets
      parameters: [{$ref: 'parameter.yaml'}]
      responses: {200: {description: Pets, content: {application/json: {schema: {$ref: 'reply.yaml'}}}}}
    post: {operationId: addPet}";

impl Folder {
    fn with_split_document() -> Self {
        let folder = Self::new();
        folder.write("api.yaml", &document(SPLIT));
        folder.write("parameter.yaml", "{name: aaaa, in: query, schema: {type: string}}");
        folder.write("reply.yaml", "{properties: {nickname: {type: string}}}");
        folder
    }

    async fn listing(&self, source_and_options: &str) -> String {
        let command = self.command(&format!("serve {source_and_options} --base-url http://127.0.0.1:9"), &[]);
        let client = ().serve(TokioChildProcess::new(command).unwrap()).await.unwrap();
        serde_json::to_string(&client.list_all_tools().await.unwrap()).unwrap()
    }

    fn cached_tables(&self) -> Vec<PathBuf> {
        let entries = self.0.path().join("cache/tables").read_dir().into_iter().flatten();
        entries.map(|entry| entry.unwrap().path()).collect()
    }

    /// Whether listing the document writes its entry anew, which only compiling it does.
    async fn compiles_again(&self, wanted: &str) -> bool {
        let [entry] = &self.cached_tables()[..] else { panic!("there must be one entry") };
        let long_ago = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30);
        std::fs::File::options().write(true).open(entry).unwrap().set_modified(long_ago).unwrap();
        assert_eq!(self.listing("api.yaml").await, wanted);
        entry.metadata().unwrap().modified().unwrap() != long_ago
    }
}

#[tokio::test]
async fn a_second_start_uses_the_table_unless_its_entry_is_damaged_or_open_to_others() {
    let folder = Folder::with_split_document();
    let first = folder.listing("api.yaml").await;
    assert!(!folder.compiles_again(&first).await);

    let entry = folder.cached_tables().remove(0);
    let mut bytes = std::fs::read(&entry).unwrap();
    let name = bytes.windows(8).position(|window| window == b"listPets").unwrap();
    bytes[name] = b'm';
    for damaged in [&bytes[..], &bytes[..40], b""] {
        std::fs::write(&entry, damaged).unwrap();
        assert!(folder.compiles_again(&first).await);
    }
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(entry.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        std::fs::set_permissions(&entry, std::fs::Permissions::from_mode(0o666)).unwrap();
        assert!(folder.compiles_again(&first).await);
    }
}

#[tokio::test]
async fn a_change_of_any_input_shows_although_its_size_and_time_stay() {
    let folder = Folder::with_split_document();
    let rewrite = |name: &str, old: &str, new: &str| {
        let path = folder.0.path().join(name);
        let time = path.metadata().unwrap().modified().unwrap();
        folder.write(name, &folder.read(name).replace(old, new));
        std::fs::File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
    };
    folder.write("p.toml", "version = 1\ndocument = 'api.yaml'\nprefix = 'one'");
    assert!(folder.listing("p.toml").await.contains("one_listPets"));
    for (file, old, new) in
        [("p.toml", "one", "two"), ("api.yaml", "listPets", "listCats"), ("parameter.yaml", "aaaa", "bbbb")]
    {
        rewrite(file, old, new);
        assert!(folder.listing("p.toml").await.contains(new), "{file}");
    }
    assert!(folder.listing("p.toml --prefix three").await.contains("three_listCats"));

    std::fs::remove_file(folder.0.path().join("parameter.yaml")).unwrap();
    assert_eq!(folder.run("list p.toml", &[]).await.code, 1);
}

#[tokio::test]
async fn a_file_that_was_missing_is_read_once_it_is_there() {
    let folder = Folder::with_split_document();
    let reply = folder.read("reply.yaml");
    std::fs::remove_file(folder.0.path().join("reply.yaml")).unwrap();
    assert!(!folder.listing("api.yaml").await.contains("nickname"));
    folder.write("reply.yaml", &reply);
    assert!(folder.listing("api.yaml").await.contains("nickname"));
}

#[cfg(unix)]
#[tokio::test]
async fn a_file_that_becomes_a_link_out_of_the_root_is_refused() {
    let (folder, elsewhere) = (Folder::with_split_document(), Folder::with_split_document());
    folder.listing("api.yaml").await;
    let path = folder.0.path().join("parameter.yaml");
    std::fs::remove_file(&path).unwrap();
    std::os::unix::fs::symlink(elsewhere.0.path().join("parameter.yaml"), path).unwrap();
    assert!(folder.run("list api.yaml", &[]).await.err.contains("outside the root folder"));
}

#[cfg(unix)]
#[tokio::test]
async fn a_root_that_leads_elsewhere_or_is_gone_is_refused() {
    let (folder, elsewhere) = (Folder::with_split_document(), Folder::new());
    let (root, list) =
        (folder.0.path().join("root"), async || folder.run("list api.yaml --root root", &[]).await);
    std::os::unix::fs::symlink(".", &root).unwrap();
    assert_eq!(list().await.code, 0);
    std::fs::remove_file(&root).unwrap();
    assert!(list().await.err.contains("cannot open the root"));
    std::os::unix::fs::symlink(elsewhere.0.path(), root).unwrap();
    assert!(list().await.err.contains("outside the root folder"));
}

#[tokio::test]
async fn the_cache_stays_small_and_is_not_needed() {
    let folder = Folder::new();
    for number in 0..34 {
        folder.listing(&format!("api.yaml --prefix p{number}")).await;
    }
    assert_eq!(folder.cached_tables().len(), 32);
    let run = folder.run("list api.yaml", &[("OAS_MCP_CACHE_DIR", "api.yaml")]).await;
    assert_eq!((run.code, run.out.contains("getPet"), &*run.err), (0, true, ""));
}
