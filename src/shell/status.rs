//! What is known of the last command's exit status.

/// What is known of the last exit status, and what each outcome would imply.
#[derive(Default, Clone)]
pub struct Status {
    pub cannot_fail: bool,
    /// In a script on disk, whether it is a success, if that can be told.
    pub answer: Option<bool>,
    pub success: Implied,
    pub failure: Implied,
}

/// What else is true if the exit status is one way.
#[derive(Default, Clone)]
pub struct Implied {
    /// These commands have succeeded.
    pub successes: Vec<usize>,
    /// There is no file at this path.
    pub absent: Option<String>,
    /// The shell is still in this folder, since a `cd` has failed.
    pub folder: Option<String>,
}

impl Status {
    pub fn success() -> Self {
        Self { cannot_fail: true, ..Self::default() }
    }

    pub fn negated(self) -> Self {
        Self {
            cannot_fail: false,
            answer: self.answer.map(|answer| !answer),
            success: self.failure,
            failure: self.success,
        }
    }
}
