//! Downloads from object stores, which replace local files without asking.

use super::builder::Builder;
use crate::effects::operation::Operation;
use crate::shell::{Args, among, file_name};

const CLIENTS: &str = "aws awslocal gsutil gcloud rclone s3cmd azcopy";
const VERBS: &str = "cp mv copy copyto move moveto sync rsync get";
const VALUED: &str = "--profile --region --endpoint-url --exclude --include --filter --sse-c --sse-c-key \
    --request-payer --checksum-mode --project --config --transfers --checkers --bwlimit --log-file -x -L";

/// Returns whether the command copies from a bucket to this machine.
pub fn download(out: &mut Builder, program: &str, words: &[String]) -> bool {
    if !among(CLIENTS, program) {
        return false;
    }
    let args = Args::parse(words, VALUED);
    let is_object = |word: &&str| word.split_once(':').is_some_and(|(before, _)| !before.contains('/'));
    let Some(verb) = args.operands.iter().position(|word| among(VERBS, word)) else { return false };
    let operands = args.after(verb + 1);
    let (objects, rest) = operands.split_at(operands.iter().take_while(|word| is_object(word)).count());
    let Some(destination) = rest.first().filter(|_| !objects.is_empty() && !rest.iter().any(is_object))
    else {
        return false;
    };
    let spares = "--help --dryrun --dry-run -n --no-clobber --no-overwrite --ignore-existing --skip-existing";
    if *destination == "-" || args.has(spares) {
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
