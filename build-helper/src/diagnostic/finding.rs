//! A diagnostic as data, and the list that stages report into.

use std::collections::HashMap;

use super::code::Code;
use crate::load::Place;

#[derive(Debug, Clone)]
pub(crate) struct Finding {
    pub code: Code,
    pub message: String,
    pub place: Option<Place>,
    pub detail: Box<Detail>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Detail {
    pub label: String,
    /// Its line may hold a secret, so it is not shown.
    pub is_unquoted: bool,
    /// The references that led here, the nearest first.
    pub via: Vec<Place>,
    pub notes: Vec<String>,
    pub helps: Vec<String>,
    /// The operations that it affects, as `METHOD /path`.
    pub operations: Vec<String>,
    /// The option and value at fault.
    pub option: Option<(String, String)>,
}

impl Finding {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), place: None, detail: Box::default() }
    }

    pub fn at(mut self, place: Place) -> Self {
        self.place = Some(place);
        self
    }

    /// Points at the reference to a file, unless the fault has a place inside that file.
    pub fn or_at(self, reference: Place) -> Self {
        if self.place.is_some() { self.via([reference]) } else { self.at(reference) }
    }

    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.detail.label = label.into();
        self
    }

    pub fn unquoted(mut self) -> Self {
        self.detail.is_unquoted = true;
        self
    }

    pub fn via(mut self, references: impl IntoIterator<Item = Place>) -> Self {
        self.detail.via.extend(references);
        self
    }

    pub fn notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.detail.notes.extend(notes);
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.detail.helps.push(help.into());
        self
    }

    pub fn suggest(mut self, near: Option<&str>) -> Self {
        self.detail.helps.extend(near.map(|near| format!("did you mean `{near}`?")));
        self
    }

    pub fn about(mut self, option: &str, value: &str) -> Self {
        self.detail.option = Some((option.to_owned(), value.to_owned()));
        self
    }
}

/// Everything found so far. A flaw in a shared part is one finding, however many operations meet it.
#[derive(Debug, Default)]
pub(crate) struct Report {
    findings: Vec<Finding>,
    seen: HashMap<(Code, Option<Place>, String), usize>,
    /// The operation being read.
    operation: Option<String>,
    /// The references followed inside it, the outermost first.
    via: Vec<Place>,
}

impl Report {
    /// Beyond this many, more would cost memory and tell nothing. Errors get room of their own.
    const CAPACITY: usize = 50_000;

    pub fn enter(&mut self, operation: Option<String>) {
        self.operation = operation;
        self.via.clear();
    }

    /// Sets the references that lead to what is read next, and returns the earlier ones.
    pub fn trace(&mut self, via: Vec<Place>) -> Vec<Place> {
        std::mem::replace(&mut self.via, via)
    }

    pub fn via(&self) -> &[Place] {
        &self.via
    }

    /// Returns the finding's number, with which other operations can be [blamed](Self::blame).
    pub fn add(&mut self, finding: Finding) -> usize {
        if self.findings.len() >= Self::CAPACITY * if finding.code.is_warning() { 1 } else { 2 } {
            return self.findings.len() - 1;
        }
        let key = (finding.code, finding.place, finding.message.clone());
        let number = *self.seen.entry(key).or_insert(self.findings.len());
        if number == self.findings.len() {
            self.findings.push(finding.via(self.via.iter().rev().copied()));
        }
        self.blame(number);
        number
    }

    pub fn flag(&mut self, code: Code, place: Place, message: impl Into<String>) {
        self.add(Finding::new(code, message).at(place));
    }

    /// Notes that the current operation is affected too.
    pub fn blame(&mut self, number: usize) {
        let finding = &mut self.findings[number];
        let operations = &mut finding.detail.operations;
        if let Some(operation) = &self.operation
            && operations.last() != Some(operation)
            && (operations.is_empty() || !finding.code.is_warning())
        {
            operations.push(operation.clone());
        }
    }

    /// For after the last stage, since it may change which findings are errors.
    pub fn revise(&mut self, change: impl FnMut(Finding) -> Finding) {
        self.findings = std::mem::take(&mut self.findings).into_iter().map(change).collect();
    }

    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(|finding| !finding.code.is_warning())
    }

    /// Lets the pipeline go on only if no stage has found an error, so that none has knock-on ones.
    pub fn checkpoint(&self) -> Option<()> {
        (!self.has_errors()).then_some(())
    }

    pub fn into_findings(self) -> Vec<Finding> {
        self.findings
    }
}

impl Extend<Finding> for Report {
    fn extend<I: IntoIterator<Item = Finding>>(&mut self, findings: I) {
        for finding in findings {
            self.add(finding);
        }
    }
}
