//! Which Gitea server and token are used. The host named here is the mock, behind the world's proxy.

use crate::support::gitea::Gitea;
use crate::support::proxy::Authority;
use crate::support::*;

fn behind_the_proxy() -> (World, Gitea) {
    let (world, authority) = (World::new(), Authority::new("Invented CA"));
    let gitea = Gitea::start(Some(authority.tls_for(&["tea.test"])));
    world.proxy.route("tea.test", &gitea.server);
    world.write("../ca.pem", authority.pem());
    let world = world.with("SSL_CERT_FILE", world.path("../ca.pem"));
    (world.with("GH_TOKEN", "cloud-1").with("GH_ENTERPRISE_TOKEN", "server-1").with("GITEA_TOKEN", "tea-1"), gitea)
}

/// What the mock was sent first, as "root token".
#[track_caller]
fn asked(world: &World, gitea: &Gitea, args: &[&str]) -> String {
    gitea.state().calls.clear();
    world.run(&[&["doctor"], args].concat()).ok().prints("acme/shop on https://tea.test").never_says("tea-1");
    gitea.state().calls[0].replace("GET ", "").replace("/api/v1/repos/acme/shop", "")
}

#[test]
fn the_server_comes_from_a_flag_a_variable_or_the_remote() {
    let (world, gitea) = behind_the_proxy();
    assert_eq!(asked(&world, &gitea, &["--forge", "gitea", "--repo", "tea.test/acme/shop"]), "tea.test tea-1");
    let by_address = ["--repo", "acme/shop", "--api-url", "https://tea.test/code/api/v1/"];
    assert_eq!(asked(&world.with("PRECEDENT_TOKEN", "own-1"), &gitea, &by_address), "tea.test/code own-1");

    world.git(&["remote", "add", "upstream", "https://github.com/a/mirror"]);
    world.git(&["remote", "add", "origin", "https://tea.test/code/acme/shop.git"]);
    assert_eq!(asked(&world, &gitea, &["--forge", "gitea"]), "tea.test/code tea-1");
    let forgejo = world.without("GITEA_TOKEN").with("FORGEJO_TOKEN", "jo-1").with("FORGEJO_HOST", "tea.test");
    assert_eq!(asked(&forgejo.with("PRECEDENT_FORGE", "forgejo"), &gitea, &[]), "tea.test/code jo-1");

    world.git(&["remote", "set-url", "origin", "ssh://git@tea.test:2222/acme/shop.git"]);
    assert_eq!(asked(&world.with("GITEA_HOST", "tea.test/code"), &gitea, &["--forge", "gitea"]), "tea.test/code tea-1");
}

#[test]
fn no_token_goes_to_a_host_that_nobody_chose_and_none_of_githubs_to_any() {
    let (world, _gitea) = behind_the_proxy();
    world.git(&["remote", "add", "origin", "https://sam:hunter2@tea.test/acme/shop"]);
    let by_default = world.with("PRECEDENT_FORGE", "gitea");
    by_default.run(&["learn"]).fails(3, "no Gitea server was named", "GITEA_HOST").never_says("hunter2");
    by_default.with("GITEA_HOST", "other.test").run(&["learn"]).fails(
        3,
        "no remote is on https://other.test",
        "--repo",
    );
    by_default.run(&["learn", "--repo", "github.com/acme/shop"]).fails(2, "not a Gitea server", "--forge github");
    by_default.run(&["learn", "--repo", "http://tea.test/acme/shop"]).fails(2, "must be https", "https://");
    world.without("GITEA_TOKEN").run(&["learn", "--forge", "gitea"]).fails(3, "no token", "GITEA_TOKEN");
    world.run(&["learn", "--api-url", "https://tea.test/api/v1"]).fails(3, "no token", "PRECEDENT_TOKEN");
    world.with("PRECEDENT_FORGE", "teapot").run(&["learn"]).fails(2, "PRECEDENT_FORGE", "unset it");

    world.git(&["remote", "add", "upstream", "https://other.test/acme/shop"]);
    world.run(&["learn", "--forge", "gitea"]).fails(3, "several hosts", "GITEA_HOST");
    assert!(world.proxy.asked().is_empty());
}
