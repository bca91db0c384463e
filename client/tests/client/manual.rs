//! What the manual shows of this crate.

use ironbloom_tests::repository;

use crate::*;

fn page(name: &str) -> String {
    std::fs::read_to_string(repository(name)).unwrap()
}

#[test]
fn the_example_runs() {
    let page = page("docs/rust.md");
    let blocks = page.split("```").filter_map(|block| block.strip_prefix("rust\n"));
    assert_eq!(blocks.collect::<Vec<_>>(), [include_str!("tour.rs")]);
    let server = Server::start();
    tour::tour(&server.url()).unwrap();
}

#[test]
fn the_permissions_are_enough() {
    let (mut server, ..) = with_filter(blueprint(3));
    server.ok("ACL SETUSER app on >secret ~k ~k:*");
    let client = Client::connect(&server.url().replace("//", "//app:secret@")).unwrap();
    let page = page("docs/connecting.md");
    let mut allow = |job: &str| {
        let row = page.lines().find(|line| line.starts_with(&format!("| {job}"))).unwrap();
        for command in row.split('`').skip(1).step_by(2) {
            server.ok(format!("ACL SETUSER app +{command}"));
        }
    };
    allow("Look up");
    assert_eq!(client.open("k").unwrap().contains("ada"), Ok(false));
    allow("Mirror");
    let mirror = client.open_with("k", MIRRORED).unwrap();
    allow("Add");
    assert_eq!(mirror.fill(Some(blueprint(3)), || ["ada"]), Ok(1));
    allow("Load");
    client.default_layout("k").unwrap();
    client.upload("k", &client.download("k").unwrap(), IfExists::Replace).unwrap();
    assert_eq!(client.delete("k"), Ok(true));
    client.create("k", blueprint(2), IfExists::Fail).unwrap();
}
