//! Copies from and to object stores, which replace what is there without asking.

use super::builder::Builder;
use super::uploads;
use crate::effects::operation::Operation;
use crate::model::address::{host, is_loopback};
use crate::shell::{Args, among, file_name};

const CLIENTS: &str = "aws awslocal gsutil gcloud rclone s3cmd azcopy";
const VERBS: &str = "cp mv copy copyto move moveto sync rsync get";
const VALUED: &str = "--profile --region --endpoint-url --exclude --include --filter --sse-c --sse-c-key \
    --request-payer --checksum-mode --project --config --transfers --checkers --bwlimit --log-file -x -L";

const SPARING: &str =
    "--help --dryrun --dry-run -n --no-clobber --no-overwrite --ignore-existing --skip-existing";

fn is_object(word: &str) -> bool {
    word.split_once(':').is_some_and(|(before, _)| !before.contains('/'))
}

/// A single file is usually a new object. A whole folder is usually a new version of what is being served.
pub fn upload(out: &mut Builder, program: &str, words: &[String]) {
    if !among(CLIENTS, program) || program == "awslocal" {
        return;
    }
    let args = Args::parse(words, VALUED);
    let Some(verb) = args.operands.iter().position(|word| among(VERBS, word) || *word == "put") else {
        return;
    };
    let operands = args.after(verb + 1);
    let Some(at) = operands.iter().rposition(|word| is_object(word)).filter(|at| *at > 0) else { return };
    let (sources, destination) = (&operands[..at], operands[at]);
    let is_local = args.value("--endpoint-url").is_some_and(|url| is_loopback(host(url)));
    // With these, its tool file has something graver to say.
    let deletes = args.has("--delete -d --delete-unmatched-destination-objects");
    if args.has(SPARING) || is_local || deletes || destination.split('/').any(|name| among("tmp temp", name))
    {
        return;
    }
    if args.has("-r -R --recursive") || (args.operands[verb].ends_with("sync") && program != "rclone") {
        uploads::replace(out, destination);
    } else {
        uploads::replace_if_live(out, sources, destination);
    }
}

/// Returns whether the command copies from a bucket to this machine.
pub fn download(out: &mut Builder, program: &str, words: &[String]) -> bool {
    if !among(CLIENTS, program) {
        return false;
    }
    let args = Args::parse(words, VALUED);
    let Some(verb) = args.operands.iter().position(|word| among(VERBS, word)) else { return false };
    let operands = args.after(verb + 1);
    let (objects, rest) = operands.split_at(operands.iter().take_while(|word| is_object(word)).count());
    let Some(destination) =
        rest.first().filter(|_| !objects.is_empty() && !rest.iter().any(|word| is_object(word)))
    else {
        return false;
    };
    if *destination == "-" || args.has(SPARING) {
        return true;
    }
    // Of a whole folder, the names are not known.
    let is_folder = args.has("-r -R --recursive") || args.operands[verb].ends_with("sync");
    for object in objects {
        let name = if is_folder { "." } else { file_name(object.rsplit(':').next().unwrap_or(object)) };
        out.push(Operation::Receive { name: name.to_owned(), destination: destination.to_string() });
    }
    true
}
