//! What a reader of code or of a test suite may ask about the project. The simulation answers.

/// Paths are absolute, and on this machine.
pub trait ProjectFiles {
    /// Code that the command runs. It counts towards the call's limits, and grants are bound to its text.
    fn script(&self, path: &str) -> Option<String>;
    /// Any other text, such as settings or a test.
    fn text(&self, path: &str) -> Option<String>;
    /// The names in a folder, in order, each with whether it is a folder.
    fn entries(&self, folder: &str) -> Vec<(String, bool)>;
    /// `None` unless something is sure to be there.
    fn is_folder(&self, path: &str) -> Option<bool>;
    /// Whether the call has used up its time.
    fn is_late(&self) -> bool;
}

/// The files of another machine, which cannot be looked at.
pub struct NoFiles;

impl ProjectFiles for NoFiles {
    fn script(&self, _: &str) -> Option<String> {
        None
    }

    fn text(&self, _: &str) -> Option<String> {
        None
    }

    fn entries(&self, _: &str) -> Vec<(String, bool)> {
        Vec::new()
    }

    fn is_folder(&self, _: &str) -> Option<bool> {
        None
    }

    fn is_late(&self) -> bool {
        false
    }
}
