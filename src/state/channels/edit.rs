//! Edits the channels' tables in the config, and leaves every other byte as it is.
//!
//! `channel add` and `channel remove` use it, and so does the daemon when a Telegram group gets a new id.

use anyhow::{Context, Result};
use toml_edit::{Document, DocumentMut, Item};

use super::settings::{Name, Settings};
use super::storage::{forget, save_token};
use crate::state::config_edit::{append, rewrite};
use crate::state::paths::Paths;

pub fn add(paths: &Paths, settings: &Settings, token: Option<String>) -> Result<()> {
    forget(paths, settings.name())?;
    // First the token, so that a daemon never finds the channel without it.
    token.map(|token| save_token(paths, settings.name(), token)).transpose()?;
    rewrite(paths, |text| with(text, settings))
}

pub fn remove(paths: &Paths, name: Name) -> Result<()> {
    rewrite(paths, |text| without(text, name))
}

/// Follows a Telegram group to the id that it got when it became a supergroup.
pub fn move_telegram_chat(paths: &Paths, chat: i64) -> Result<()> {
    let moved = rewrite(paths, |text| with_chat(text, chat));
    moved.with_context(|| format!("the Telegram group has a new id; set `chat = {chat}` in the config"))
}

fn with_chat(text: &str, chat: i64) -> Result<String> {
    let document = Document::parse(text)?;
    let old = ["channels", "telegram", "chat"].iter().try_fold(document.as_item(), |item, key| item.get(key));
    let old = old.and_then(Item::span).context("it has no `chat` under `[channels.telegram]`")?;
    Ok(format!("{}{chat}{}", &text[..old.start], &text[old.end..]))
}

fn with(text: &str, settings: &Settings) -> Result<String> {
    let text = append(text, &format!("[channels.{}]\n{}", settings.name(), toml::to_string(settings)?));
    Document::parse(&text).ok().context("`channels` is an inline table; write it as `[channels]`")?;
    Ok(text)
}

fn without(text: &str, name: Name) -> Result<String> {
    let (mut document, name): (DocumentMut, _) = (text.parse()?, name.to_string());
    let channels = document.get_mut("channels").and_then(Item::as_table_like_mut);
    let channels = channels.context("it has no `channels`")?;
    let Some(table) = channels.get_mut(&name).and_then(Item::as_table_mut).filter(|table| !table.is_dotted())
    else {
        channels.remove(&name);
        return Ok(document.to_string());
    };
    // Removing the table would take the comments above it too, so its header is cut from the text.
    table.clear();
    let text = document.to_string();
    let header = Document::parse(&text)?["channels"][&name].span().context("the table has no header")?;
    let (before, after) = (&text[..header.start], &text[header.end..]);
    let before = before.strip_suffix('\n').filter(|rest| rest.ends_with('\n')).unwrap_or(before);
    Ok(format!("{before}{}", after.strip_prefix('\n').unwrap_or(after)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::channels::Webhook;

    fn webhook() -> Settings {
        Settings::Webhook(Webhook { url: "https://example.com/\"in\"".into(), agents: None })
    }

    #[test]
    fn adding_and_removing_gives_back_the_same_text() {
        for text in
            ["", "# Only a comment\n", "[channels]\ndelay = 5 # short\n\n[[rule]]\neffect='db.*'\n# End\n"]
        {
            let added = with(text, &webhook()).unwrap();
            assert!(added.starts_with(text) && added.contains("[channels.webhook]\nurl = "), "{added}");
            assert_eq!(without(&added, Name::Webhook).unwrap(), text);
        }
    }

    #[test]
    fn a_table_goes_however_it_is_written_and_comments_above_it_stay() {
        for (text, left) in [
            ("# Mine\n[channels.\"webhook\"]\nurl = 'x'\n\n# Next\n[undo]\n", "# Mine\n\n# Next\n[undo]\n"),
            ("[channels]\ndelay = 1\nwebhook = { url = 'x' }\n", "[channels]\ndelay = 1\n"),
            ("mode = 'off'\nchannels.webhook.url = 'x'\n", "mode = 'off'\n"),
        ] {
            assert_eq!(without(text, Name::Webhook).unwrap(), left);
        }
    }

    #[test]
    fn moving_the_chat_changes_only_its_number() {
        for text in
            ["[channels.telegram]\r\nchat  = -5 # Team\r\nuser = 5", "channels.telegram = { chat = -5 }"]
        {
            assert_eq!(with_chat(text, -1005).unwrap(), text.replace("-5", "-1005"));
        }
    }

    #[test]
    fn an_inline_table_is_refused_rather_than_broken() {
        assert!(with("channels = { delay = 1 }\n", &webhook()).unwrap_err().to_string().contains("inline"));
    }
}
