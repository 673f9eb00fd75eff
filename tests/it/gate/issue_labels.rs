//! The label on an issue lasts as long as its escalated request is open.

use charter_testkit::*;

use super::rig::*;

#[test]
fn it_comes_off_however_the_request_ends_and_the_gate_is_run() {
    let ends: [fn(&MergeRequest); 2] = [|request| request.close(), |it| drop(it.merge(OWNER))];
    for (end, sweeps) in ends.into_iter().flat_map(|end| [(end, true), (end, false)]) {
        let rig = Rig::new();
        let request = rig.breaching().open();
        rig.expect(&request, "escalated");
        end(&request);
        rig.gate_command().run(&["--all", "--dry-run"]).exits(0);
        assert_eq!(request.issue().labels(), [LABEL]);
        if sweeps { rig.sweep() } else { rig.gate(&request) }.exits(0);
        assert_eq!(request.issue().labels(), [""; 0]);
    }
}

#[test]
fn it_stays_while_another_request_for_the_issue_is_escalated() {
    let rig = Rig::new();
    let issue = rig.project.issue("One");
    let [first, _second] = [(); 2].map(|()| rig.breaching().closes(&[&issue]).open());
    rig.sweep();
    first.close();
    rig.sweep().exits(0);
    assert_eq!(issue.labels(), [LABEL]);
}

#[test]
fn it_comes_off_after_a_person_has_unlabelled_the_request() {
    let rig = Rig::new();
    let request = rig.breaching().open();
    rig.expect(&request, "escalated");
    request.unlabel(OWNER, LABEL);
    request.merge(OWNER);
    rig.sweep().exits(0);
    assert_eq!(request.issue().labels(), [""; 0]);
}

#[test]
fn it_comes_off_an_issue_that_the_request_has_stopped_closing() {
    let rig = Rig::new();
    let request = rig.breaching().open();
    let issue = request.issue();
    rig.expect(&request, "escalated");
    request.edit(|record| record.closes.clear());
    rig.expect(&request, "escalated");
    assert_eq!((issue.labels(), request.labels()), (vec![], vec![LABEL.to_owned()]));
}
