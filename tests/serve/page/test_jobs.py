"""A job from its submission to the list of jobs."""

from collections.abc import Callable

from playwright.sync_api import expect
from server import MANY_QUERIES, RARE, Server
from user import User


def test_a_double_click_makes_one_job_and_cancel_ends_it(user: User, server: Server) -> None:
    jobs = len(server.logged("job_queued"))
    user.fill({"Sequences": MANY_QUERIES, "Database": "large"})
    user.button("Search").dblclick(delay=50)
    expect(user.page.locator("#state")).to_have_text("Searching large")
    user.button("Search").press("Enter")
    user.button("Cancel").click()
    expect(user.error).to_have_text("The job was cancelled.")
    (job,) = server.logged("job_queued")[jobs:]
    assert [end["state"] for end in server.logged("job_ended") if end["job"] == job["job"]] == ["cancelled"]


def test_the_bar_of_a_long_search_advances_in_small_steps(user: User) -> None:
    user.submit({"Sequences": MANY_QUERIES, "Database": "large"})
    shown = [""]
    for _ in range(3):
        expect(user.page.locator("#percent")).not_to_have_text(shown[-1])
        shown.append(user.page.locator("#percent").inner_text())
    user.button("Cancel").click()
    expect(user.error).to_have_text("The job was cancelled.")
    first, second, third = (int(text.rstrip("%")) for text in shown[1:])
    assert 0 < first < second < third < 90


def test_a_link_brings_the_form_as_it_was_submitted(user: User, visit: Callable[..., User]) -> None:
    texts = {"Sequences": f"mine\n{RARE}", "Database": "proteins", "E-value up to": "1e-5", "Matrix": "PAM70"}
    user.page.get_by_text("More options").first.click()
    user.run({**texts, "Mask low complexity": True})
    colleague = visit(user.page.url)
    expect(colleague.summary).to_have_text("3 hits in proteins")
    assert {label: colleague.field(label).input_value() for label in texts} == texts
    expect(colleague.field("Mask low complexity")).to_be_checked()
    expect(visit(user.page.url[:-32] + "0" * 32).error).to_contain_text("it may have expired")


def test_the_list_of_jobs_outlives_a_reload_and_a_restart(user: User, server: Server) -> None:
    user.search(f">short\n{RARE}")
    user.submit({"Sequences": MANY_QUERIES, "Database": "large"})
    expect(user.page.locator("#state")).to_have_text("Searching large")
    user.go("Jobs")
    user.page.reload()
    titles, states = user.page.locator("#job-list a"), user.page.locator("#job-list .state")
    expect(titles).to_have_text(["long0", "short"])
    expect(states).to_have_text(["Running", "Done"])
    server.stop()
    try:
        expect(states.first).to_have_text("No answer")
    finally:
        server.start()
    expect(states).to_have_text(["Running", "Done"])
    user.button("Cancel").click()
    expect(states).to_have_text(["Cancelled", "Done"])
    user.button("Remove").first.click()
    user.page.reload()
    titles.click()
    expect(user.summary).to_have_text("3 hits in proteins")
