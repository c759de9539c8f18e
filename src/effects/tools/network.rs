//! Programs that talk to other machines: what they send, what they fetch, and what they ask for.

use super::builder::Builder;
use crate::effects::operation::{Data, Sink};
use crate::effects::wording::masked;
use crate::model::EffectId;
use crate::model::address::{host, is_loopback};
use crate::shell::{Args, among, file_name};

const CURL_OPTIONS: &str = "-A -b -c -C -d -D -e -E -F -H -K -m -o -r -T -u -w -x -X --cacert --cert --key --config \
    --connect-timeout --cookie --cookie-jar --data --data-ascii --data-binary --data-raw --data-urlencode --form \
    --header --json --max-time --oauth2-bearer --output --output-dir --proto --proxy --request --resolve --retry \
    --retry-delay --unix-socket --upload-file --url --user --user-agent --write-out";
const WGET_OPTIONS: &str = "-O -o -P -t -T -U --output-document --directory-prefix --header --method --password \
    --post-data --post-file --body-data --body-file --user";

/// Options that log in to the service, which is what a credential is for.
const LOG_IN: &str = "-H --header -u --user --oauth2-bearer --password";

/// Returns whether `program` is one of these.
pub fn read(out: &mut Builder, program: &str, words: &[String]) -> bool {
    match program {
        "curl" => request(out, program, &Args::parse(words, CURL_OPTIONS), words),
        "wget" => request(out, program, &Args::parse(words, WGET_OPTIONS), words),
        "http" | "https" | "xh" => request(out, program, &Args::parse(words, "-a -o --auth --output"), words),
        _ if among(
            "nc ncat netcat socat telnet ssh sftp ftp mail sendmail dig nslookup ping grpcurl websocat",
            program,
        ) =>
        {
            let args = Args::parse(words, "-i -p -w -s -c -o -q -d -H");
            let destination = host(args.operands.iter().find(|word| **word != "-").unwrap_or(&"the network"));
            out.send([out.input(), Data::Text(words.join(" "))], destination);
            out.send_words(words, destination);
        }
        _ => return false,
    }
    true
}

fn request(out: &mut Builder, program: &str, args: &Args, words: &[String]) {
    let is_method = |word: &str| among("GET POST PUT PATCH DELETE HEAD", word);
    let urls: Vec<_> =
        args.operands.iter().copied().filter(|word| !is_method(word)).chain(args.values("--url")).collect();
    let is_local = |url: &str| url.starts_with(':') || is_loopback(host(url));
    // With several URLs, the one that leaves the machine is the one that matters.
    let remote =
        urls.iter().take(if among("curl wget", program) { usize::MAX } else { 1 }).find(|url| !is_local(url));
    let Some(url) = remote.or(urls.first()) else { return };
    let destination = if is_local(url) { "localhost" } else { host(url) };

    if let Some(file) = url.strip_prefix("file://") {
        return out.print(file);
    }
    let socket = args.value("--unix-socket").inspect(|socket| out.list(socket));
    let decides = url.contains("/v1/requests/") && url.ends_with("/decision");
    if decides && (is_local(url) || socket.is_some()) {
        out.act(EffectId::GuardTamper, "Decide", "a held request", "only a person may do that");
    }
    out.send(payload(out, args), destination);
    out.send_words(words, destination);

    let method = args.value("-X --request --method").or(args.first().filter(|word| is_method(word)));
    let is_search_engine = url.contains(":9200/");
    let wipes = method.is_some_and(|method| method.eq_ignore_ascii_case("DELETE"))
        || url.contains("/_delete_by_query");
    let is_for_development =
        is_local(url) || destination == "host.docker.internal" || destination.ends_with(".test");
    if wipes && (!is_for_development || is_search_engine) {
        let target = masked(url.split('?').next().unwrap_or(url));
        out.act(EffectId::InfraDelete, "Delete", &target, "the request asks that service to delete it");
    }
    save(out, program, args, url);
}

/// What goes into the request's body and URL.
fn payload(out: &Builder, args: &Args) -> Vec<Data> {
    let mut data = Vec::new();
    let options = args.options.iter().filter(|(name, _)| !among(LOG_IN, name));
    let options = options.filter_map(|(name, value)| Some((name.as_str(), (*value)?)));
    for (name, value) in options.chain(args.operands.iter().map(|operand| ("", *operand))) {
        let attached =
            value.split_once(['@', '<']).filter(|(field, _)| !field.contains([':', '/', ' ', '{']));
        let file = match attached {
            _ if among("-T --upload-file --post-file --body-file", name) => Some(value),
            Some((_, file)) if name != "--data-raw" => file.split(';').next(),
            _ => None,
        };
        data.push(match file {
            Some("-") => out.input(),
            Some(file) => Data::File(file.to_owned()),
            None => Data::Text(value.to_owned()),
        });
    }
    data
}

fn save(out: &mut Builder, program: &str, args: &Args, url: &str) {
    let download = [Data::Download(masked(url))];
    let named = args.value(if program == "wget" { "-O --output-document" } else { "-o --output" });
    let keeps_name = program == "wget" || args.has("-O --remote-name");
    let folder = args.value("-P --directory-prefix --output-dir").unwrap_or(".");
    let derived = format!("{folder}/{}", file_name(url.split('?').next().unwrap_or(url)));
    match named.or(keeps_name.then_some(&derived)).filter(|file| !among("- /dev/stdout", file)) {
        Some(file) => {
            // Left to itself, wget picks a name that is free.
            if program == "wget" && named.is_none() {
                out.edit(file)
            } else {
                out.overwrite(file)
            }
            out.flow(download, Sink::File(file.to_owned()));
        }
        None => out.flow(download, Sink::Output),
    }
}
