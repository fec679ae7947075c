//! The text of the GraphQL queries.
//!
//! A query costs a point for each hundred connections that it could open. Asking for the comments of every possible
//! thread of 100 pull requests would cost 200; listing the threads costs 3, and their comments 2 for each hundred.

use std::collections::BTreeSet;

use crate::domain::error::{Error, Result};

const PAGE_INFO: &str = "pageInfo { hasNextPage endCursor }";
/// Fields that older Enterprise servers lack, and that a sync can do without.
const OPTIONAL: &[&str] = &[
    "diffSide",
    "fullDatabaseId",
    "isOutdated",
    "minimizedReason",
    "originalLine",
    "originalStartLine",
    "subjectType",
];

/// What this server turned out not to have.
#[derive(Default)]
pub struct Schema {
    missing: BTreeSet<String>,
}

/// The connections that are paged to their end.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Listing {
    Threads,
    Reviews,
    Conversation,
    ThreadComments,
}

pub const OVERVIEW: &str = "query Overview($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) { id nameWithOwner parent { nameWithOwner } pullRequests(first: 1) { totalCount } } }";

pub const OWN_PULLS: &str = "query OwnPulls($search: String!, $first: Int!) {
  viewer { login } search(type: ISSUE, query: $search, first: $first) { nodes { ... on PullRequest { number } } } }";

impl Schema {
    pub fn do_without(&mut self, fields: &[String]) -> Result<()> {
        let known = self.missing.len();
        self.missing.extend(fields.iter().filter(|field| OPTIONAL.contains(&field.as_str())).cloned());
        if self.missing.len() == known {
            return Err(Error::failed(
                format!("this server's API has no field `{}`", fields.join("`, `")),
                "upgrade the server, or read a backup with `precedent learn --from-backup DIR`",
            ));
        }
        Ok(())
    }

    /// `whole` also asks for the threads' comments, which is worth its cost only for a few pull requests.
    pub fn page(&self, order: &str, whole: bool) -> String {
        format!(
            "query Page($owner: String!, $name: String!, $first: Int!, $after: String) {{
  repository(owner: $owner, name: $name) {{
    pullRequests(first: $first, after: $after, orderBy: {{field: {order}, direction: DESC}}) {{ {PAGE_INFO} nodes {{ {} }} }} }} }}",
            self.pull(whole)
        )
    }

    pub fn numbered(&self, numbers: &[u64], whole: bool) -> String {
        let aliases: Vec<String> =
            numbers.iter().map(|n| format!("pr{n}: pullRequest(number: {n}) {{ ...Pull }}")).collect();
        format!(
            "query Numbered($owner: String!, $name: String!) {{ repository(owner: $owner, name: $name) {{ {} }} }}
fragment Pull on PullRequest {{ {} }}",
            aliases.join(" "),
            self.pull(whole)
        )
    }

    pub fn threads(&self) -> String {
        format!(
            "query Threads($ids: [ID!]!) {{ nodes(ids: $ids) {{ ... on PullRequestReviewThread {{ {} }} }} }}",
            self.thread(true)
        )
    }

    /// The next page of one connection, under the alias `more`.
    pub fn more(&self, listing: Listing) -> String {
        let owner = if listing == Listing::ThreadComments { "PullRequestReviewThread" } else { "PullRequest" };
        let connection = self.connection(listing, "first: $first, after: $after", false);
        format!(
            "query More($id: ID!, $first: Int!, $after: String) {{ node(id: $id) {{ ... on {owner} {{ more: {connection} }} }} }}"
        )
    }

    fn pull(&self, whole: bool) -> String {
        let connections = [Listing::Threads, Listing::Reviews, Listing::Conversation]
            .map(|listing| self.connection(listing, "first: 100", whole));
        format!(
            "id number title url state createdAt updatedAt mergedAt headRefOid mergeCommit {{ oid }} author {{ __typename login }} {}",
            connections.join(" ")
        )
    }

    fn connection(&self, listing: Listing, arguments: &str, whole: bool) -> String {
        let (name, fields) = match listing {
            Listing::Threads => ("reviewThreads", self.thread(whole)),
            Listing::Reviews => ("reviews", self.post() + " state submittedAt"),
            Listing::Conversation => ("comments", self.post()),
            Listing::ThreadComments => ("comments", self.post() + " state"),
        };
        format!("{name}({arguments}) {{ {PAGE_INFO} nodes {{ {fields} }} }}")
    }

    /// Every comment repeats its thread's hunk, which can be a whole file, so only the first is asked for it.
    fn thread(&self, whole: bool) -> String {
        if !whole {
            return "id".to_owned();
        }
        format!(
            "id isResolved {} opening: comments(first: 1) {{ nodes {{ path diffHunk }} }} {}",
            self.available(&["isOutdated", "diffSide", "originalLine", "originalStartLine", "subjectType"]),
            self.connection(Listing::ThreadComments, "first: 100", whole)
        )
    }

    fn post(&self) -> String {
        let id = if self.missing.contains("fullDatabaseId") { "databaseId" } else { "fullDatabaseId" };
        let hidden = self.available(&["minimizedReason"]);
        format!("{id} {hidden} body url createdAt updatedAt authorAssociation author {{ __typename login }}")
    }

    fn available(&self, fields: &[&str]) -> String {
        fields.iter().filter(|field| !self.missing.contains(**field)).copied().collect::<Vec<_>>().join(" ")
    }
}
