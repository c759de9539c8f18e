use super::*;
use crate::model::{Effect, Origin};

/// The effects of a shell line in a project that is not on disk.
pub fn effects(command: &str) -> Vec<Effect> {
    let context = Context {
        home: Some("/nowhere/me".into()),
        project: Some("/nowhere/me/shop".into()),
        temp: None,
        state: "/nowhere/me/.holdpoint".into(),
        config: "/nowhere/me/.holdpoint/config.toml".into(),
        binary: None,
        host_folders: Vec::new(),
        secrets: |_| Secrets::default(),
    };
    let action = Action::Shell { command: command.to_owned(), unsandboxed: false };
    let call = Call { origin: Origin::default(), action, ..Call::default() };
    of(&call, &context).into_iter().flat_map(|part| part.effects).collect()
}
