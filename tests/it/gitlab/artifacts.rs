use charter::gitlab::{Archive, PipelineId};
use charter_testkit::{Ci, Job};

use super::Scene;

fn archive_of(scene: &Scene, job: Job) -> Option<Vec<u8>> {
    let pipeline = PipelineId(scene.request.run(Ci::of([job])).id);
    scene.client.artifacts(&scene.client.jobs(scene.id.project, pipeline).unwrap()[0]).unwrap()
}

#[test]
fn storage_on_another_host_gets_no_token() {
    let scene = Scene::new();
    scene.server.server(|server| server.cdn = true);
    let bytes = archive_of(&scene, Job::new("test").artifact("out/a.txt", "text")).unwrap();
    let mut files = Vec::new();
    let visited = Archive::open(bytes).unwrap().visit(|name, content| {
        files.push((name.to_owned(), std::io::read_to_string(content).unwrap()));
        Ok(())
    });
    visited.unwrap();
    assert_eq!(files, [("out/a.txt".to_owned(), "text".to_owned())]);
    let [download] = &scene.server.cdn_requests()[..] else { panic!("one download") };
    assert!(!format!("{download:?}").contains("standin-gate"));
}

#[test]
fn a_job_that_kept_nothing_has_no_archive() {
    assert_eq!(archive_of(&Scene::new(), Job::new("lint")), None);
}

#[test]
fn a_damaged_archive_is_an_error() {
    let bytes = archive_of(&Scene::new(), Job::new("test").artifact("a", "text")).unwrap();
    assert!(Archive::open(bytes[..bytes.len() / 2].to_vec()).is_err());
    assert!(Archive::open(Vec::new()).is_err());
}
