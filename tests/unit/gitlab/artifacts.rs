use crate::forge::{Archive, PipelineId};
use charter_testkit::{Ci, Job};

use super::Scene;

fn archive_of(scene: &Scene, job: Job) -> Option<std::fs::File> {
    let pipeline = PipelineId(scene.request.run(Ci::of([job])).id);
    let job = &scene.client.jobs(scene.id.project, pipeline).unwrap()[0];
    match scene.client.artifacts(job).unwrap() {
        Archive::Zip(file) => Some(file),
        Archive::Named(_) => unreachable!(),
        Archive::None => None,
        Archive::Unreadable(why) => panic!("{why}"),
    }
}

#[test]
fn storage_on_another_host_gets_no_token() {
    let scene = Scene::new();
    scene.server.server(|server| server.cdn = true);
    let file = archive_of(&scene, Job::new("test").artifact("out/a.txt", "text")).unwrap();
    let mut zip = zip::ZipArchive::new(file).unwrap();
    assert_eq!(std::io::read_to_string(zip.by_name("out/a.txt").unwrap()).unwrap(), "text");
    let [download] = &scene.server.cdn_requests()[..] else { panic!("one download") };
    assert!(!format!("{download:?}").contains("standin-gate"));
}

#[test]
fn a_job_that_kept_nothing_has_no_archive() {
    assert!(archive_of(&Scene::new(), Job::new("lint")).is_none());
}
