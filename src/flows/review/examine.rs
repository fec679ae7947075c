//! Reviews a change that is at hand, wherever it came from.

use std::collections::HashSet;

use super::angles::Library;
use super::claims::Raised;
use super::past::Past;
use super::reading::Plan;
use super::scoring::{Scorer, Sifted};
use super::{Reviewed, free, notices, parts};
use crate::domain::check::{Force, Suite, is_own_file};
use crate::domain::diff::Status;
use crate::domain::error::Result;
use crate::domain::finding::Skipped;
use crate::domain::ledger::Ledger;
use crate::domain::listing::ChangedFile;
use crate::domain::live::LivePull;
use crate::domain::people::People;
use crate::domain::review::eligibility::is_trivial;
use crate::domain::review::said::Said;
use crate::domain::review::sorting::{LOCK_FILE, reason_to_skip};
use crate::domain::review::{Concern, Settings};
use crate::domain::standing::Standing;
use crate::domain::tokens;
use crate::flows::check::broken_checks;
use crate::flows::lookup::Code;
use crate::flows::precedents::Precedents;
use crate::flows::project::Project;
use crate::flows::subject::Subject;
use crate::judge::asker::Asker;
use crate::judge::spending::Spent;
use crate::repo::base_rules::BaseRules;
use crate::repo::config::Config;
use crate::repo::tree::RuleFiles;

const MAX_LESSONS_NAMED: usize = 5;

pub struct Examination<'a> {
    project: &'a Project<'a>,
    subject: &'a Subject<'a>,
    pull: Option<&'a LivePull>,
    ledger: &'a Ledger,
    people: People,
    settings: &'a Settings,
    rule_files: RuleFiles,
    /// The files that a judge may read.
    readable: Vec<&'a ChangedFile>,
    /// Those of which it may know only the names.
    unshown: Vec<&'a ChangedFile>,
    suspicions: Vec<Concern>,
    said: Said,
    /// What stands on the pull request is not to be found again.
    avoids_repeats: bool,
    result: Reviewed,
}

impl<'a> Examination<'a> {
    /// Does all that needs no model.
    pub fn begin(
        project: &'a Project,
        subject: &'a Subject,
        pull: Option<&'a LivePull>,
        ledger: &'a Ledger,
        config: &'a Config,
    ) -> Self {
        project.progress.stage("Running the checks", None);
        let people = config.people(ledger);
        let suite = Suite::new(ledger, &people, None);
        let mut result = Reviewed {
            kept: free::checks(subject, &suite),
            skipped: subject.skipped.clone(),
            problems: broken_checks(&suite),
            since: subject.since.clone(),
            ..Reviewed::default()
        };
        let paths: Vec<&str> = subject.files.iter().map(ChangedFile::path).collect();
        let generated: HashSet<String> = subject.base.marked_generated(&paths).into_iter().collect();
        let (mut readable, mut unshown) = (Vec::new(), Vec::new());
        for file in &subject.files {
            let is_withheld = file.diff.touched_paths().any(|path| config.review.skip.is_match(path));
            let reason = reason_to_skip(file).or(generated.contains(file.path()).then_some("generated"));
            unshown.extend((reason.is_some() && !is_withheld).then_some(file));
            match reason.or(is_withheld.then_some("`review.skip` in the config")) {
                Some(reason) => result.skipped.push(Skipped::new(file.path(), reason)),
                None => readable.push(file),
            }
        }
        // A file that becomes a link stands in the diff twice.
        let skipped: HashSet<&str> = result.skipped.iter().map(|skipped| &*skipped.path).collect();
        readable.retain(|file| !skipped.contains(file.path()));
        let suspicions = free::suspicions(subject, &readable, &project.workspace.git);
        let rule_files = RuleFiles::new(&config.more_rule_files(ledger));
        Self {
            project,
            subject,
            pull,
            ledger,
            people,
            settings: &config.review,
            rule_files,
            readable,
            unshown,
            suspicions,
            said: Said::default(),
            avoids_repeats: false,
            result,
        }
    }

    pub fn avoid_repeats(&mut self) {
        self.said = self.pull.map(|pull| Said::on(pull, &self.subject.whole)).unwrap_or_default();
        self.avoids_repeats = true;
    }

    /// A change that a check objects to, that touches the rules, or that has files which nobody can read, never is.
    pub fn is_trivial(&self) -> bool {
        // A lock file that comes or goes is a change of tools.
        let is_update =
            |file: &ChangedFile| file.diff.status == Status::Modified && reason_to_skip(file) == Some(LOCK_FILE);
        let files = || self.subject.files.iter().filter(|file| !is_update(file));
        let is_plain = |file: &ChangedFile| {
            reason_to_skip(file).is_none() && !file.diff.touched_paths().any(|path| self.rule_files.has(path))
        };
        self.result.kept.is_empty()
            && self.suspicions.is_empty()
            && files().all(is_plain)
            && is_trivial(files().map(|file| &file.diff))
    }

    pub fn without_model(mut self) -> Reviewed {
        let precedents = Precedents::new(self.ledger, &self.people, &[], None);
        let paths: Vec<&str> = self.readable.iter().map(|file| file.path()).collect();
        let mut lessons = if paths.is_empty() { Vec::new() } else { precedents.lessons_for(&paths) };
        lessons.retain(|ranked| {
            ranked.assessment.standing == Standing::Adopted && !ranked.force().is_some_and(Force::runs)
        });
        let added: HashSet<&str> =
            self.readable.iter().flat_map(|file| file.diff.added()).flat_map(|(_, row)| tokens::words(row)).collect();
        lessons.sort_by_key(|ranked| {
            !tokens::named_identifiers(ranked.lesson.rule()).iter().any(|name| added.contains(name))
        });
        let named =
            lessons.iter().take(MAX_LESSONS_NAMED).map(|ranked| (ranked.id.clone(), ranked.lesson.rule().to_owned()));
        self.result.lessons = named.collect();
        for concern in std::mem::take(&mut self.suspicions) {
            match concern.confidence >= self.settings.threshold {
                true => self.result.kept.push(concern),
                false => self
                    .result
                    .dropped
                    .push(concern.dropped(format!("it is under the threshold of {}", self.settings.threshold))),
            }
        }
        self.end()
    }

    /// With `only_estimate`, nothing is asked. The cost is that of the questions that were still open.
    pub fn with_model(mut self, asker: &mut Asker, only_estimate: bool) -> Result<(Reviewed, Spent)> {
        let Self { project, subject, pull, .. } = self;
        project.progress.stage("Gathering context", None);
        let threads = project.threads()?;
        let precedents = &Precedents::new(self.ledger, &self.people, &threads, pull.map(|live| live.pull.number));
        let rules = &BaseRules::read(&subject.base, &self.rule_files, project.progress)?;
        let code = &Code { head: &subject.head, changed: &subject.files, withheld: self.settings.skip.clone() };
        let room = asker.judge.max_input_bytes;
        let all: Vec<&str> = subject.files.iter().map(ChangedFile::path).collect();
        // Orders in a changed rule file must not stand in the question that judges the code.
        let instructs = |path: &str| self.rule_files.has(path) || rules.has(path) || is_own_file(path);
        let parts = parts::split(&self.readable, &self.unshown, &subject.summary, &all, instructs, room * 2 / 3);
        let past = subject.before.commit().map(|before| Past::read(&project.workspace.git, before, &self.readable));
        let library = &Library { past, code, rules, precedents, room: room / 3 };
        let plan = Plan::new(parts, library, asker)?;
        let mut sifted = Sifted { kept: std::mem::take(&mut self.result.kept), dropped: Vec::new() };
        if !only_estimate {
            let mut read = plan.read(library, asker)?;
            let suspicions = std::mem::take(&mut self.suspicions).into_iter();
            read.raised.extend(suspicions.map(|concern| Raised { cited: concern.message(), concern }));
            let repeats = read.raised.extract_if(.., |raised| self.said.has(&raised.concern));
            read.dropped.extend(repeats.map(|raised| raised.concern.dropped(REPEAT)));
            if !asker.unanswered.is_waiting() {
                let pull = pull.filter(|_| self.avoids_repeats);
                let scorer =
                    Scorer { summary: &subject.summary, code, precedents, pull, threshold: self.settings.threshold };
                scorer.sift(asker, read.raised, &mut sifted)?;
            }
            sifted.dropped.extend(read.dropped);
            self.result.skipped.extend(read.unread);
            self.result.angles = read.angles;
        }
        if !self.result.angles.is_empty() && !asker.unanswered.is_waiting() {
            let lacks = [
                notices::untracked_rules(project, &self.rule_files, rules),
                notices::nothing_learned(project, self.ledger, &threads),
            ];
            self.result.notices = lacks.into_iter().flatten().collect();
        }
        (self.result.kept, self.result.dropped) = (sifted.kept, sifted.dropped);
        let cost = plan.cost;
        Ok((self.end(), cost))
    }

    fn end(self) -> Reviewed {
        let Self { mut result, said, readable, .. } = self;
        result.drop_said(&said);
        result.kept.sort_by_cached_key(|concern| {
            (std::cmp::Reverse(concern.level), concern.place.path.clone(), *concern.place.lines.start())
        });
        let skipped: HashSet<&str> = result.skipped.iter().map(|skipped| &*skipped.path).collect();
        let mut reviewed: Vec<String> =
            readable.iter().map(|file| file.path()).filter(|path| !skipped.contains(path)).map(str::to_owned).collect();
        reviewed.sort();
        reviewed.dedup();
        Reviewed { reviewed, ..result }
    }
}

pub const REPEAT: &str = "it was already said on this pull request";
