"""A citation is an input of the report, and of no other step."""

import pytest


@pytest.mark.slow
def test_changed_citations_rerun_only_the_report(completed_project):
    def add_citation(file):
        return ({"path": file} if isinstance(file, str) else file) | {"citation": "Doe 2001"}

    def add_citations(config):
        for language in config["languages"].values():
            language["corpus"] = [add_citation(file) for file in language["corpus"]]
            language["compounds"] = add_citation(language["compounds"])
        config["anchors"] = add_citation(config["anchors"])
        config["plausibility"]["ratings"] = add_citation(config["plausibility"]["ratings"])

    completed_project.configure(add_citations)
    assert set(completed_project.get_pending_jobs()) == {"collect", "figures", "report"}
