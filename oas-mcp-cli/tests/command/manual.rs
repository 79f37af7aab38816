//! Runs each `oas-mcp` line of the manual. A block that opens with its name in a comment is a file for the lines after it.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use oas_mcp_tests::*;
use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};

use crate::Folder;

fn read(name: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new("..").join(name)).unwrap()
}

fn pages_in(folder: &str) -> impl Iterator<Item = PathBuf> {
    let entries = std::fs::read_dir(Path::new("..").join(folder)).unwrap();
    let files = entries.map(move |entry| Path::new(folder).join(entry.unwrap().file_name()));
    files.filter(|file| file.extension().is_some_and(|extension| extension == "md"))
}

async fn run(folder: &Folder, line: &str, api: &Upstream) {
    let words = shlex::split(line).unwrap();
    let mut command = folder.command(&words[1], &[("OAS_MCP_BASE_URL", &api.url), ("API_TOKEN", "a-token")]);
    let mut child = command
        .args(&words[2..])
        // A sign-in would wait for a person, so only its flags are checked.
        .args((words[1] == "login").then_some("--help"))
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let announcement: Box<dyn AsyncRead + Unpin> = match &*words[1] {
        "console" => Box::new(child.stdout.take().unwrap()),
        _ if line.contains("--transport http") => Box::new(child.stderr.take().unwrap()),
        _ => {
            let output = child.wait_with_output().await.unwrap();
            return assert!(output.status.success(), "{line}\n{}", String::from_utf8_lossy(&output.stderr));
        }
    };
    assert_holds(
        &BufReader::new(announcement).lines().next_line().await.unwrap().unwrap(),
        &["http://127.0.0.1:"],
    );
}

#[tokio::test]
async fn every_command_line_works() {
    let (api, mut lines) = (Upstream::ok().await, 0);
    // The walk-throughs in `docs/guides` need real servers, so `checks/walkthroughs.py` follows those.
    for page in pages_in("docs").chain([PathBuf::from("README.md")]) {
        let (folder, text) = (Folder::new(), read(page));
        folder.write("openapi.yaml", &read("tests/openapi.yaml"));
        for (_, block) in text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
            let opening = block.lines().next().unwrap();
            let script =
                opening.strip_prefix("// ").filter(|name| name.contains(".js") && !name.contains(' '));
            if let Some(name) = opening.strip_prefix("# ").or(script) {
                folder.write(name, block);
            }
            for line in block.lines().filter(|line| line.starts_with("oas-mcp ")) {
                run(&folder, line, &api).await;
                lines += 1;
            }
        }
    }
    assert!(lines >= 20, "{lines}");
}

#[tokio::test]
async fn the_quoted_error_is_the_real_one_and_every_flag_is_described() {
    let readme = read("README.md");
    assert_holds(
        &read("tests/toolchain/ui/document.stderr"),
        &[readme.split("```text\n").nth(1).unwrap().split("```").next().unwrap()],
    );
    let (help, options) = (Folder::new().run("serve -h", &[]).await.out, read("docs/options.md"));
    let command = read("docs/command.md");
    for flag in help.lines().filter_map(|line| line.trim().strip_prefix("--")?.split(' ').next()) {
        let (as_flag, as_key) = (format!("`--{flag}"), format!("`{}`", flag.replace('-', "_")));
        assert!(
            options.contains(&as_flag) || options.contains(&as_key) || command.contains(&as_flag),
            "{flag}"
        );
    }
}

/// Returns the anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|sign| sign.is_alphanumeric() || " -_".contains(*sign));
    kept.collect::<String>().trim().replace(' ', "-").to_lowercase()
}

#[test]
fn every_link_leads_to_a_page_and_a_heading() {
    let others = ["README.md", "CHANGELOG.md", "ARCHITECTURE.md"].map(PathBuf::from);
    for page in pages_in("docs").chain(pages_in("docs/guides")).chain(others) {
        let text = read(&page);
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(Path::new("..").join(&target).exists(), "{}: {link}", page.display());
            let is_heading = |line: &str| line.starts_with('#') && anchor(line) == fragment;
            assert!(
                fragment.is_empty() || read(&target).lines().any(is_heading),
                "{}: {link}",
                page.display()
            );
        }
    }
}
