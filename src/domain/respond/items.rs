//! The points on a pull request that wait for its author's answer.

use std::collections::BTreeSet;

use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::domain::body::{Body, points};
use crate::domain::hunk::Spot;
use crate::domain::live::LivePull;
use crate::domain::marker::Marker;
use crate::domain::people::{People, Role};
use crate::domain::promotion::plan::Class;
use crate::domain::pull::{Association, Discussion, Post};
use crate::domain::review::post::items_in;
use crate::domain::text::one_line;
use crate::domain::thread::{Source, ThreadKey};
use crate::domain::{digest, tokens};

#[derive(Debug, Clone)]
pub struct Item<'a> {
    pub key: ThreadKey,
    /// The reviewer's post. Of a review body, `point` is only a part.
    pub post: &'a Post,
    pub point: String,
    pub role: Role,
    /// The rest of its thread, oldest first.
    pub others: Vec<&'a Post>,
    /// For a point of a review body, what its reviewer and the author have said in the conversation since.
    pub aftermath: Vec<&'a Post>,
    pub spot: Option<Spot>,
    pub review: Option<u64>,
    pub is_outdated: bool,
    /// We, or the author, have had the last word.
    pub is_answered: bool,
    /// Its writer, and whoever spoke last, may have it done with no yes from the user.
    pub may_direct: bool,
}

impl Item<'_> {
    pub fn path(&self) -> Option<&str> {
        self.spot.as_ref().map(|spot| spot.path.as_str())
    }

    pub fn login(&self) -> Option<&str> {
        self.post.author.as_ref().map(|account| account.login.as_str())
    }

    /// The newest post that an answer would be an answer to.
    pub fn last_seen(&self) -> u64 {
        self.others.iter().filter(|post| !is_our_reply(post)).map(|post| post.id).next_back().unwrap_or(self.post.id)
    }

    /// Changes when anyone but us says or edits anything in it.
    pub fn fingerprint(&self) -> String {
        let others: Vec<&str> = self
            .others
            .iter()
            .chain(&self.aftermath)
            .filter(|post| !is_our_reply(post))
            .map(|post| &*post.body)
            .collect();
        digest::short(digest::fingerprint(&(&self.point, others)), 12)
    }

    /// What our last reply in it did.
    pub fn last_answer(&self) -> Option<Class> {
        self.others.iter().rev().find_map(|post| Marker::of(&post.body)?.get("class")?.parse().ok())
    }

    /// The code that the reviewer's latest suggestion block would put in place of the commented lines.
    pub fn suggestion(&self) -> Option<String> {
        let is_whole = |spot: &&Spot| !spot.removed && !spot.commented.is_empty() && !spot.is_cut();
        let later = self.others.iter().rev().filter(|post| post.author == self.post.author).map(|post| &post.body);
        self.spot
            .as_ref()
            .filter(is_whole)
            .and_then(|_| later.chain([&self.point]).find_map(|body| Body::parse(body).suggestion))
    }

    pub fn says_nothing(&self) -> bool {
        self.others.is_empty() && is_formula(&self.point)
    }

    /// Tells a point of a review body from the others, also after the list was edited.
    pub fn digest(&self) -> String {
        digest_of(&self.point)
    }
}

fn digest_of(point: &str) -> String {
    digest::short(one_line(point.trim_start_matches(|c: char| c.is_ascii_digit() || "-*.) ".contains(c))), 8)
}

/// Thanks, an approval or a command to a bot. Anything longer deserves a reading, whatever it starts with.
fn is_formula(markdown: &str) -> bool {
    let body = Body::parse(markdown);
    let most_words = if body.prose.starts_with(['/', '!']) { 2 } else { 12 };
    body.is_bare() && markdown.split_whitespace().count() <= most_words && !markdown.contains('|')
}

fn is_our_reply(post: &Post) -> bool {
    Marker::of(&post.body).is_some_and(|marker| marker.kind == "reply")
}

/// Unresolved threads and the points of review bodies, answered or not, in the order in which they were made.
pub fn items<'a>(live: &'a LivePull, people: &People) -> Vec<Item<'a>> {
    let reader = Reader { live, people };
    let open = live.pull.discussions.iter().filter(|discussion| !discussion.resolved);
    let mut items: Vec<Item> = open.filter_map(|discussion| reader.line_item(discussion)).collect();
    items.extend(live.pull.reviews.iter().flat_map(|review| reader.body_items(review)));
    // On lines first, so that a summary is the duplicate of a line comment and not the other way round.
    items.sort_by_key(|item| (item.key.source, item.post.created_at, item.key));
    items
}

struct Reader<'a, 'b> {
    live: &'a LivePull,
    people: &'b People,
}

impl<'a> Reader<'a, '_> {
    fn line_item(&self, discussion: &'a Discussion) -> Option<Item<'a>> {
        let posts: Vec<&Post> = discussion.posts.iter().filter(|post| !post.hidden).collect();
        let post = *posts.iter().find(|post| self.is_reviewers(Source::Line, post))?;
        let first = discussion.posts.first()?.id;
        let placement = self.live.placements.get(&first).copied().unwrap_or_default();
        let spot = Spot::of(&discussion.anchor);
        let others = posts.into_iter().filter(|other| other.id != post.id).collect();
        Some(Item {
            spot: Some(Spot { line: placement.line.or(spot.line), ..spot }),
            review: placement.review,
            is_outdated: discussion.outdated,
            ..self.item(ThreadKey { source: Source::Line, id: first, item: 0 }, post, &post.body, others)
        })
    }

    fn body_items(&self, review: &'a Post) -> Vec<Item<'a>> {
        if review.hidden || !self.is_reviewers(Source::Review, review) {
            return Vec::new();
        }
        let is_in_review = |discussion: &&Discussion| {
            discussion
                .posts
                .iter()
                .take(1)
                .any(|post| self.live.placements.get(&post.id).is_some_and(|it| it.review == Some(review.id)))
        };
        let inline: Vec<String> = (self.live.pull.discussions.iter().filter(is_in_review))
            .filter_map(|discussion| Some(Body::parse(&discussion.posts.first()?.body).prose.to_lowercase()))
            .collect();
        let was_made_inline = |point: &str| {
            let words = Body::parse(point.lines().next().unwrap_or_default()).prose.to_lowercase();
            words.len() > 15 && inline.iter().any(|inline| inline.contains(words.trim_end_matches('.')))
        };
        let item = |(item, point): (u16, String)| {
            let key = ThreadKey { source: Source::Review, id: review.id, item };
            let item = self.item(key, review, &point, self.conversation_on(&point, review));
            Item { review: Some(review.id), aftermath: self.aftermath(review), ..item }
        };
        split(&review.body).into_iter().filter(|(_, point)| !was_made_inline(point)).map(item).collect()
    }

    /// Our answers to a point of a review body, and what its reviewer has said of that point since the first.
    fn conversation_on(&self, point: &str, review: &Post) -> Vec<&'a Post> {
        let (about, of_review) = (digest_of(point), review.id.to_string());
        let answers = |post: &Post| {
            let is_to_it = |marker: Marker| {
                marker.get("about") == Some(&about)
                    && marker.get("to").and_then(|to| to.split('-').nth(1)) == Some(&of_review)
            };
            self.is_own(Source::Conversation, post) && Marker::of(&post.body).is_some_and(is_to_it)
        };
        let telling = |text: &str| -> BTreeSet<String> {
            tokens::words(text).filter(|word| word.len() > 3).map(str::to_lowercase).collect()
        };
        let follows_up = |post: &Post| {
            post.author == review.author
                && !is_our_reply(post)
                && telling(&post.body).intersection(&telling(point)).count() >= 2
        };
        let since = self.live.pull.conversation.iter().skip_while(|post| !answers(post));
        since.filter(|post| answers(post) || follows_up(post)).collect()
    }

    fn aftermath(&self, review: &Post) -> Vec<&'a Post> {
        let mut later: Vec<&Post> = self.live.pull.conversation.iter().chain(&self.live.pull.reviews).collect();
        later.retain(|post| {
            (post.created_at, post.id) > (review.created_at, review.id) && Marker::of(&post.body).is_none()
        });
        later.retain(|post| !post.hidden && (post.author == review.author || self.is_authors(post)));
        later.sort_by_key(|post| post.created_at);
        later
    }

    fn item(&self, key: ThreadKey, post: &'a Post, point: &str, others: Vec<&'a Post>) -> Item<'a> {
        let among = if key.source == Source::Line { Source::Line } else { Source::Conversation };
        let asking: Vec<&Post> = others.iter().copied().filter(|other| self.is_reviewers(among, other)).collect();
        let last = asking.iter().rfind(|other| !is_formula(&other.body)).unwrap_or(&post);
        // A reply of ours answers only what we had read: someone may have spoken while it was on its way.
        let answers = |other: &&Post| match Marker::of(&other.body).filter(|marker| marker.kind == "reply") {
            Some(marker) => {
                let seen = marker.get("upto").and_then(|id| id.parse().ok());
                let position = |id: u64| others.iter().position(|other| other.id == id);
                (self.is_own(among, other) || self.is_authors(other))
                    && seen.is_some_and(|seen| position(seen) >= position(last.id))
            }
            None => self.is_authors(other) && (other.created_at, other.id) > (last.created_at, last.id),
        };
        Item {
            key,
            post,
            point: point.to_owned(),
            role: self.people.role(post),
            is_answered: others.iter().any(answers),
            may_direct: self.may_direct(key.source, post) && (last.id == post.id || self.may_direct(among, last)),
            others,
            aftermath: Vec::new(),
            spot: None,
            review: None,
            is_outdated: false,
        }
    }

    /// What the author posts is not a review, unless it is a finding of ours under their name.
    fn is_reviewers(&self, source: Source, post: &Post) -> bool {
        match Marker::of(&post.body) {
            Some(marker) if marker.kind == "reply" => !self.is_own(source, post) && !self.is_authors(post),
            Some(_) => true,
            None => !self.is_authors(post),
        }
    }

    /// Anyone can type a marker or a bot's footer, so this goes by the account.
    fn may_direct(&self, source: Source, post: &Post) -> bool {
        match post.author.as_ref().filter(|account| self.people.is_bot(account)) {
            Some(_) => self.people.role(post) == Role::ReviewBot,
            None => post.association == Association::Writer || self.is_own(source, post),
        }
    }

    fn is_own(&self, source: Source, post: &Post) -> bool {
        self.live.own_posts.contains(&(source, post.id))
    }

    fn is_authors(&self, post: &Post) -> bool {
        post.author.is_some() && post.author == self.live.pull.author
    }
}

/// A review body's points, numbered as `learn` numbers them. What stands around a list or a table is point 0.
fn split(body: &str) -> Vec<(u16, String)> {
    if Marker::of(body).is_some_and(|marker| marker.kind == "review") {
        return (1..).zip(items_in(body)).map(|(at, [_, message, link])| (at, format!("{message}\n{link}"))).collect();
    }
    let listed = points(body);
    let (pieces, texts): (Vec<&str>, Vec<String>) = match listed.len() {
        1 => table_rows(body).into_iter().unzip(),
        _ => listed.into_iter().map(|point| (point, point.to_owned())).unzip(),
    };
    if pieces.is_empty() {
        return vec![(0, body.to_owned())];
    }
    let rest = pieces.iter().fold(body.to_owned(), |rest, piece| rest.replacen(piece, "", 1));
    let prose: String = rest
        .lines()
        .filter(|line| !line.starts_with(['#', '|']) && !line.trim_end().ends_with(':'))
        .flat_map(|line| [line, "\n"])
        .collect();
    let says_more = Body::parse(&prose).prose.split_whitespace().count() > 2 && !is_formula(&prose);
    says_more.then(|| (0, prose.trim().to_owned())).into_iter().chain((1..u16::MAX).zip(texts)).collect()
}

/// Each row as it is written, and as a sentence. A folded table is a bot's list of files.
fn table_rows(body: &str) -> Vec<(&str, String)> {
    let shown = body.split("<details").next().unwrap_or_default();
    let rows = Parser::new_ext(shown, Options::ENABLE_TABLES).into_offset_iter();
    let rows = rows.filter(|(event, _)| *event == Event::Start(Tag::TableRow)).map(|(_, range)| &shown[range]);
    let sentence =
        |row: &str| row.split('|').map(one_line).filter(|cell| !cell.is_empty()).collect::<Vec<_>>().join("; ");
    rows.map(|row| (row, sentence(row))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_and_tables_are_split_and_what_is_asked_around_them_is_kept() {
        let numbers = |body: &str| split(body).into_iter().map(|(number, _)| number).collect::<Vec<_>>();
        let list = "- Close the file on the error path as well\n- Drop the import that nothing here uses\n";
        assert_eq!(numbers(&format!("Two things:\n{list}")), [1, 2]);
        assert_eq!(numbers(&format!("{list}\nAlso, the migration has to run before the deploy.")), [0, 1, 2]);
        assert_eq!(numbers("It leaks, since nothing closes it."), [0]);
        let table = split("| Where | What |\n|---|---|\n| a.py | Close the file |\n| b.py | Add a timeout |\n");
        assert_eq!(table, [(1, "a.py; Close the file".into()), (2, "b.py; Add a timeout".into())]);
    }
}
