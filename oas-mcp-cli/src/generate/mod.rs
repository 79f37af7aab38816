//! The subcommand `generate`: a Cargo package around the macro.

mod package;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use clap::{Arg, ArgMatches, Command, value_parser};
use oas_mcp_build::front::{self, Options, Source};
use oas_mcp_runtime::__private::cli;

use crate::{Failure, policy, source};

/// Each file's path inside the package, and its content.
type Files = Vec<(PathBuf, Vec<u8>)>;

const DOCUMENTS: &str = "api";

pub(crate) fn command() -> Command {
    let out =
        Arg::new("out").long("out").value_name("FOLDER").required(true).value_parser(value_parser!(PathBuf));
    source::arguments(Command::new("generate"))
        .about("Write a Cargo package that serves the document")
        .after_help("Example:\n  oas-mcp generate openapi.yaml --allow write --out pets-mcp")
        .args([source::base_url(), out.help("A new or empty folder, after which the package is named")])
}

pub(crate) fn generate(matches: &ArgMatches) -> Result<ExitCode, Failure> {
    let out = matches.get_one::<PathBuf>("out").expect("clap requires it");
    let failed = |error: io::Error| format!("cannot write {}: {error}", out.display());
    if out.exists() && out.read_dir().map_err(failed)?.next().is_some() {
        return Err(format!("{} is not empty, and nothing is overwritten", out.display()).into());
    }
    let (source, mut options) = source::read(matches)?;
    options.base_url = matches.get_one::<String>("base-url").cloned();
    let mut files = inputs(source, options)?;

    // What is written must build, so the copy is compiled first.
    let trial = tempfile::tempdir().map_err(failed)?;
    write(trial.path(), &files).map_err(failed)?;
    let table =
        front::compile(&Source::File(trial.path().join(policy::DEFAULT)), &Options::default())?.table();

    files.extend(package::files(
        &tidy(out).map_err(failed)?.file_name().unwrap_or_default().to_string_lossy(),
        &table,
    ));
    write(out, &files).map_err(failed)?;
    let (out, count) = (out.display(), table.tools.len());
    Ok(cli::print(
        format!(
            "Wrote {out}, with {count} {}. Try it: cd {out} && cargo run -- list\n",
            if count == 1 { "tool" } else { "tools" }
        )
        .as_bytes(),
    ))
}

/// The policy, and every file that the document is made of, in their places relative to each other.
fn inputs(mut source: Source, mut options: Options) -> Result<Files, Failure> {
    let mut files = Files::new();
    // This also reports a document's errors at its own path, and not at that of its copy.
    let base_url = front::compile(&source, &options)?.table().base_url;
    if let Source::Fetched(_, bytes) = source {
        let name = format!(
            "{DOCUMENTS}/openapi.{}",
            if bytes.trim_ascii_start().starts_with(b"{") { "json" } else { "yaml" }
        );
        files.push((name.clone().into(), bytes.clone()));
        source = Source::Memory(name, bytes);
        // A relative server meant the document's own address.
        if front::compile(&source, &options)?.table().base_url != base_url {
            options.base_url = Some(base_url.to_owned());
        }
    }
    let read = front::files(&source, &options)?;
    let read = read.iter().filter(|path| Some(path.as_path()) != front::policy_path(&source, &options));
    let read: Vec<PathBuf> =
        read.map(|path| tidy(path)).collect::<Result<_, _>>().map_err(|error| error.to_string())?;
    let mut folders = read.first().into_iter().flat_map(|first| first.ancestors().skip(1));
    let common =
        folders.find(|folder| read.iter().all(|path| path.starts_with(folder))).unwrap_or(Path::new(""));
    // A root above all the files becomes the folder that holds them all.
    let placed = |path: &Path| {
        Path::new(DOCUMENTS).join(
            tidy(path)
                .ok()
                .and_then(|path| Some(path.strip_prefix(common).ok()?.to_owned()))
                .unwrap_or_default(),
        )
    };
    for path in &read {
        if files.iter().all(|(earlier, _)| *earlier != placed(path)) {
            files.push((
                placed(path),
                fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?,
            ));
        }
    }
    let text = front::relocated(&source, &options, &|path| placed(path).to_string_lossy().into_owned())?;
    files.push((policy::DEFAULT.into(), text.into()));
    Ok(files)
}

/// Absolute, and without `..`, as references are resolved.
fn tidy(path: &Path) -> io::Result<PathBuf> {
    std::path::absolute(Path::new(".").join(path)).map(|path| front::tidy(&path))
}

fn write(folder: &Path, files: &Files) -> io::Result<()> {
    for (name, content) in files {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::File::create_new(path)?.write_all(content)?;
    }
    Ok(())
}
