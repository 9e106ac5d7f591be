"""Footnotes, math, comments and mistyped boxes in what is imported."""


def test_only_links_and_boxes_are_rewritten(general):
    kept = "Deep.[^w] $d[i](t)$ %% [[Nobody]] [x](y.md) %%\n\n```\n- [] code\n```\n\n[^w]: Hearsay\n"
    notes = {
        "well.md": f"\n---\ntags: water\n---\n# Well\n\n{kept}",
        "todo.md": "# To do\n\n- [] dig\n- [x ] ask\n",
    }
    result = general.import_files(notes, "../old", "--from", "notes")
    written = "".join(general.read(record["path"]) for record in result["records"])
    assert kept in written
    assert "---\ntags: water\n---\n\n# Well" in written
    assert "- [ ] dig\n- [x] ask\n" in written
