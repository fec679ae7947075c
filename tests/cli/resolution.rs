//! Which repository, host and token are used. Each host named here is the mock, behind the world's proxy.

use crate::support::proxy::Authority;
use crate::support::*;

const HOSTS: [&str; 3] = ["api.github.com", "api.acme.ghe.com", "ghe.test"];
const HOSTS_FILE: &str = "../home/.config/gh/hosts.yml";

fn behind_the_proxy() -> (World, GitHub) {
    let (world, authority) = (World::new(), Authority::new("Invented CA"));
    let github = GitHub::start(shop(), Some(authority.tls_for(&HOSTS)));
    github.state().redirects = ["a/origin", "a/github", "a/upstream", "a/another", "a/named"].into();
    HOSTS.iter().for_each(|host| world.proxy.route(host, &github.server));
    world.write("../ca.pem", authority.pem());
    (world.with("SSL_CERT_FILE", world.path("../ca.pem")), github)
}

/// What the mock was sent: "URL repository token".
#[track_caller]
fn asked(world: &World, github: &GitHub, args: &[&str]) -> String {
    let run = world.run(&[&["doctor"], args].concat()).ok();
    let call = github.calls().pop().unwrap();
    run.never_says(&call.token);
    let [owner, name] = ["owner", "name"].map(|key| call.variables[key].as_str().unwrap());
    format!("{} {owner}/{name} {}", call.url, call.token)
}

#[test]
fn remotes_rank_as_in_gh_and_a_default_or_a_name_goes_first() {
    let (world, github) = behind_the_proxy();
    let world = world.with("GH_TOKEN", "t-1");
    let repository = |world: &World, args| asked(world, &github, args).split(' ').nth(1).unwrap().to_owned();
    for name in ["another", "origin", "github", "upstream"] {
        world.git(&["remote", "add", name, &format!("git@github.com:a/{name}.git")]);
        assert_eq!(repository(&world, &[]), format!("a/{name}"));
    }
    world.run(&["doctor"]).ok().notes("Using a/upstream, from the remote `upstream`");

    world.git(&["config", "remote.origin.gh-resolved", "base"]);
    assert_eq!(repository(&world, &[]), "a/origin");
    world.git(&["config", "remote.origin.gh-resolved", "acme/shop"]);
    assert_eq!(repository(&world, &[]), "acme/shop");
    let world = world.with("GH_REPO", "a/named");
    assert_eq!(repository(&world, &[]), "a/named");
    assert_eq!(repository(&world, &["--repo", "a/another"]), "a/another");
}

#[test]
fn each_kind_of_host_has_its_own_address_and_variables() {
    let (world, github) = behind_the_proxy();
    let second = world.with("GITHUB_TOKEN", "cloud-2").with("GITHUB_ENTERPRISE_TOKEN", "server-2");
    let first = second.with("GH_TOKEN", "cloud-1").with("GH_ENTERPRISE_TOKEN", "server-1");
    for (world, repo, expected) in [
        (&first, "acme/shop", "api.github.com/graphql acme/shop cloud-1"),
        (&second, "github.com/acme/shop", "api.github.com/graphql acme/shop cloud-2"),
        (&first, "acme.ghe.com/acme/shop", "api.acme.ghe.com/graphql acme/shop cloud-1"),
        (&first, "ghe.test/acme/shop", "ghe.test/api/graphql acme/shop server-1"),
        (&second.with("GH_HOST", "ghe.test"), "acme/shop", "ghe.test/api/graphql acme/shop server-2"),
    ] {
        assert_eq!(asked(world, &github, &["--repo", repo]), expected);
    }
}

#[test]
fn a_token_comes_from_a_variable_then_hosts_yml_then_gh() {
    let (world, github) = behind_the_proxy();
    let token = |world: &World| asked(world, &github, &[]).replace("ghe.test/api/graphql acme/shop ", "");
    world.git(&["remote", "add", "origin", "https://ghe.test/acme/shop.git"]);
    world.write(HOSTS_FILE, "ghe.test:\n    user: sam\n");
    world.stand_in("gh", r#"[ "$*" = "auth token --hostname ghe.test" ] && echo from-keyring"#);
    assert_eq!(token(&world), "from-keyring");
    world.write(HOSTS_FILE, "ghe.test:\n    oauth_token: from-file\n");
    assert_eq!(token(&world), "from-file");
    assert_eq!(token(&world.with("GH_ENTERPRISE_TOKEN", "from-variable")), "from-variable");
    world.write("../other/hosts.yml", "ghe.test:\n    oauth_token: from-elsewhere\n");
    assert_eq!(token(&world.with("GH_CONFIG_DIR", world.path("../other"))), "from-elsewhere");
    // The only host that gh knows is the default one.
    assert_eq!(token(&world.with("GH_REPO", "acme/shop")), "from-file");
}

#[test]
fn an_ssh_alias_is_resolved() {
    let (world, github) = behind_the_proxy();
    world.git(&["remote", "add", "origin", "git@work:acme/shop.git"]);
    world.stand_in("ssh", r#"[ "$*" = "-G work" ] && echo "hostname github.com""#);
    assert_eq!(asked(&world.with("GH_TOKEN", "t-1"), &github, &[]), "api.github.com/graphql acme/shop t-1");
}

#[test]
fn no_token_goes_to_a_host_that_nobody_chose() {
    let (world, github) = behind_the_proxy();
    world.git(&["remote", "add", "upstream", "https://sam:hunter2@ghe.test/a/upstream"]);
    let world = world.with("GH_TOKEN", "cloud-1");
    let with_both = world.with("GH_ENTERPRISE_TOKEN", "server-1");
    with_both.run(&["learn"]).fails(3, "no remote is on a known GitHub host", "GH_HOST=ghe.test").never_says("hunter2");
    world.with("GH_HOST", "ghe.test").run(&["learn"]).fails(3, "no token for ghe.test", "GH_ENTERPRISE_TOKEN");
    with_both.run(&["learn", "--api-url", "https://ghe.test/api/v3"]).fails(3, "no token", "PRECEDENT_TOKEN");
    assert!(world.proxy.asked().is_empty());

    world.git(&["remote", "add", "origin", "https://github.com/a/origin"]);
    assert_eq!(asked(&with_both, &github, &[]), "api.github.com/graphql a/origin cloud-1");
}

#[test]
fn an_enterprise_host_is_reached_through_a_proxy_once_its_ca_is_trusted() {
    let (world, github) = behind_the_proxy();
    let world = world.with("GH_HOST", "ghe.test").with("GH_ENTERPRISE_TOKEN", TOKEN);
    world.git(&["remote", "add", "origin", "git@ghe.test:acme/shop.git"]);
    world.write("../other.pem", Authority::new("Another invented CA").pem());
    let doubting = world.with("SSL_CERT_FILE", world.path("../other.pem"));
    doubting.run(&["learn", "--max-wait", "0"]).fails(3, "certificate of ghe.test is not trusted", "SSL_CERT_FILE");
    assert!(github.calls().is_empty());

    world.run(&["learn", "--max-wait", "0"]).ok().prints("2 adopted").never_says(TOKEN);
    assert!(world.proxy.asked().iter().all(|host| host == "ghe.test:443"));
    for file in [LEDGER, VIEW, STORE] {
        assert!(!String::from_utf8_lossy(&std::fs::read(world.path(file)).unwrap()).contains(TOKEN), "{file}");
    }
}

#[test]
fn a_host_that_cannot_be_reached_is_named_with_what_to_check() {
    let (world, _github) = behind_the_proxy();
    let world = world.with("GH_ENTERPRISE_TOKEN", TOKEN);
    let run = world.run(&["learn", "--max-wait", "0", "--repo", "unrouted.test/acme/shop"]);
    run.fails(3, "cannot reach unrouted.test", "HTTPS_PROXY").never_says(TOKEN);
}

#[test]
fn an_address_that_would_expose_a_secret_is_refused() {
    let world = World::new().with("PRECEDENT_TOKEN", TOKEN);
    let learn = |url| world.run(&["learn", "--max-wait", "0", "--repo", "acme/shop", "--api-url", url]);
    learn("http://ghe.test/api/v3").fails(2, "must be https", "https://");
    learn("https://sam:hunter2@ghe.test/api/v3").fails(2, "password", "environment").never_says("hunter2");
    assert!(world.proxy.asked().is_empty());
}
