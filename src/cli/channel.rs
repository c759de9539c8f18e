//! `holdpoint channel`: adds, tests and removes a channel.
//!
//! `add` prompts on a terminal, and takes flags in a script. It writes the channel's table to the config
//! and its token to the state folder, and tells a running daemon.

use std::io;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use console::{Term, style};
use dialoguer::Input;
use dialoguer::theme::ColorfulTheme;
use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};

use super::print;
use crate::client::Client;
use crate::inbox::channels::telegram::Bot;
use crate::inbox::channels::test_message::{self, ChannelTest};
use crate::inbox::channels::{desktop, validate, webhook};
use crate::model::units;
use crate::state::channels::{self, Desktop, Name, Ntfy, Settings, Telegram, Webhook};
use crate::state::config::Config;
use crate::state::{self, Paths, agents};

const PAIRING_TIMEOUT: Duration = Duration::from_mins(10);

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// On a hub: the person whose channel it is
    #[arg(long, global = true, value_name = "NAME")]
    person: Option<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Set up a channel
    Add(Add),
    /// Send a test message, and check that replies come back
    Test {
        /// The channel to test
        name: Name,
    },
    /// Stop using a channel, and delete its token
    Remove {
        /// The channel to remove
        name: Name,
    },
}

#[derive(clap::Args)]
struct Add {
    /// The kind of channel
    name: Name,
    /// The URL of the ntfy server, of Telegram's Bot API server, or that the webhook posts to
    #[arg(long)]
    url: Option<String>,
    /// Read the bot token, the ntfy access token or the webhook's secret from stdin
    #[arg(long)]
    token_stdin: bool,
}

pub fn run(paths: &Paths, Args { action, person }: Args) -> Result<()> {
    let paths = &person.map_or_else(|| Ok(paths.clone()), |person| super::hub::paths_of(paths, &person))?;
    match action {
        Action::Add(args) => add(paths, args),
        Action::Test { name } => test(paths, name).or_else(|error| {
            let Some(chat) = test_message::moved_chat(&error) else { return Err(error) };
            channels::edit::move_telegram_chat(paths, chat)?;
            say!("The Telegram group has a new id. The config now says `chat = {chat}`.");
            tell_daemon(paths)?;
            test(paths, name)
        }),
        Action::Remove { name } => remove(paths, name),
    }
}

fn add(paths: &Paths, Add { name, url, token_stdin }: Add) -> Result<()> {
    agents::ensure_person(paths, std::process::id())?;
    let is_new = Config::load(paths)?.channels.get(name).is_none();
    ensure!(is_new, "{name} is set up already; to start over, {}", name.how_to_reset());
    let token = token_stdin.then(|| read_token("Token")).transpose()?;
    let (settings, token) = match name {
        Name::Ntfy => set_up_ntfy(url, token)?,
        Name::Telegram => set_up_telegram(url, token)?,
        Name::Webhook => set_up_webhook(url, token)?,
        Name::Desktop => {
            ensure!(
                url.is_none() && token.is_none(),
                "the desktop channel takes neither --url nor --token-stdin"
            );
            desktop::unavailable_because().inspect(|why| say!("Nothing will show for now: {why}."));
            (Settings::Desktop(Desktop { agents: None }), None)
        }
    };
    channels::edit::add(paths, &settings, token)?;
    tell_daemon(paths)?;
    say!("Added {name} to {}. Try it with `holdpoint channel test {name}`.", paths.config.display());
    Ok(())
}

/// A channel's table, and its token.
type Setup = (Settings, Option<String>);

fn checked(settings: Settings, token: Option<String>) -> Result<Setup> {
    validate(&settings, token.as_deref()).with_context(|| format!("cannot add {}", settings.name()))?;
    Ok((settings, token))
}

fn set_up_ntfy(url: Option<String>, token: Option<String>) -> Result<Setup> {
    let server = match url {
        None if print::is_interactive() => prompt("ntfy server", Some(Ntfy::public_server()))?,
        url => url.unwrap_or_else(Ntfy::public_server),
    };
    let server = server.trim_end_matches('/').to_owned();
    // The prefixes let a server's access rules tell the two apart.
    let topic = format!("holdpoint-ask-{}", state::random_text(26)?);
    let reply_topic = Some(format!("holdpoint-reply-{}", state::random_text(26)?));
    let link = format!("{server}/{topic}");
    let setup = checked(Settings::Ntfy(Ntfy { server, topic, reply_topic, agents: None }), token)?;
    say!("In the ntfy app on your phone, subscribe to this topic:");
    show_link(&link);
    say!("Whoever can read the topic can approve your agents' calls, so keep it to yourself.");
    Ok(setup)
}

fn set_up_telegram(url: Option<String>, token: Option<String>) -> Result<Setup> {
    let token = match token {
        Some(token) => token,
        None if print::is_interactive() => {
            say!("In Telegram, send /newbot to @BotFather. It answers with a token.");
            read_token("Bot token")?
        }
        None => bail!("there is no terminal to prompt in; give the bot's token with --token-stdin"),
    };
    let bot = Bot::new(&url.unwrap_or_else(Telegram::public_server), &token)?;
    let (username, code) = (print::line(bot.username()?), state::random_text(12)?);
    say!("Open this link and tap Start, or send @{username} the code {}", style(&code).bold());
    show_link(&format!("https://t.me/{username}?start={code}"));
    say!("Waiting for the code…");
    let (settings, person) = bot.pair(&code, PAIRING_TIMEOUT)?;
    say!("Paired with {}. Nobody else can decide through this bot.", print::line(person));
    Ok((Settings::Telegram(settings), Some(token)))
}

fn set_up_webhook(url: Option<String>, token: Option<String>) -> Result<Setup> {
    let url = match url {
        None if print::is_interactive() => prompt("URL to post events to", None)?,
        url => url.context("there is no terminal to prompt in; give the receiver's address with --url")?,
    };
    let settings = Settings::Webhook(Webhook { url, agents: None });
    if token.is_some() {
        return checked(settings, token);
    }
    let secret = webhook::new_secret()?;
    let setup = checked(settings, Some(secret.clone()))?;
    say!("Your receiver verifies events with this secret, which is shown only now:\n\n  {secret}\n");
    Ok(setup)
}

fn prompt(what: &str, default: Option<String>) -> Result<String> {
    let theme = ColorfulTheme::default();
    let input = default.into_iter().fold(Input::with_theme(&theme).with_prompt(what), Input::default);
    Ok(input.interact_text()?.trim().to_owned())
}

/// A token is never an argument, since other users could see that and shells keep it in their history.
fn read_token(what: &str) -> Result<String> {
    let token = if print::is_interactive() {
        eprint!("{what} (not shown): ");
        Term::stderr().read_secure_line()?
    } else {
        io::read_to_string(io::stdin()).context("cannot read the token from stdin")?
    };
    let token = token.trim();
    ensure!(!token.is_empty(), "no token was given");
    ensure!(
        token.bytes().all(|byte| byte.is_ascii_graphic()),
        "the token contains spaces or other unexpected characters; paste only the token"
    );
    Ok(token.to_owned())
}

/// On a terminal, with a QR code. That is black on white whatever the theme, as scanners expect.
fn show_link(link: &str) {
    say!("\n  {link}\n");
    if let Some(code) =
        QrCode::with_error_correction_level(link, EcLevel::L).ok().filter(|_| Term::stdout().is_term())
    {
        for line in code.render::<Dense1x2>().build().lines() {
            say!("  {}", style(line).color256(16).on_color256(231));
        }
        say!();
    }
}

fn test(paths: &Paths, name: Name) -> Result<()> {
    let test = ChannelTest::new(&settings(paths, name)?, channels::token(paths, name)?.as_deref())?;
    let took = |since: Instant| units::show_time(since.elapsed().max(Duration::from_millis(1)));
    let started = Instant::now();
    let has_replies = test.check_replies()?;
    if has_replies {
        say!("Replies will get through (checked in {}).", took(started));
    }
    // Telegram lets one program listen, and a waiting request or a running agent matters more than a test.
    let has_agent = || {
        Config::load(paths).is_ok_and(|config| config.channels.take_messages())
            && state::sessions::all(paths).iter().any(|session| session.end.is_none() && !session.is_headless)
    };
    let is_busy = || {
        Client::running(paths)
            .is_some_and(|client| has_agent() || client.status().is_ok_and(|now| now.pending > 0))
    };
    let started = Instant::now();
    if has_replies && print::is_interactive() && !(name == Name::Telegram && is_busy()) {
        let status = test.ask(|| say!("Sent in {}. Tap a button on your phone…", took(started)))?;
        say!("Your answer arrived: {status}. The round trip took {}.", took(started));
    } else {
        test.send_text()?;
        say!("Sent a test message. The round trip took {}.", took(started));
    }
    channels::clear_failures(paths, name);
    Ok(())
}

fn remove(paths: &Paths, name: Name) -> Result<()> {
    agents::ensure_person(paths, std::process::id())?;
    settings(paths, name)?;
    channels::edit::remove(paths, name)?;
    let told = tell_daemon(paths);
    channels::forget(paths, name)?;
    told?;
    say!("Removed {name}.");
    Ok(())
}

fn settings(paths: &Paths, name: Name) -> Result<Settings> {
    let settings = Config::load(paths)?.channels.get(name);
    settings.with_context(|| format!("{name} is not set up; run `holdpoint channel add {name}`"))
}

fn tell_daemon(paths: &Paths) -> Result<()> {
    let told = Client::if_pending(paths)
        .and_then(|client| Ok(client.map(|client| client.refresh_channels()).transpose()?));
    told.map(drop).context(
        "the config was changed, but the daemon could not be told; run `holdpoint daemon stop` to restart it",
    )
}
