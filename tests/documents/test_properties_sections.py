"""Seeded edits to a page of alerts whose subheadings repeat."""

from dataclasses import dataclass, replace

from hypothesis import given
from hypothesis import strategies as st

from runbook_gateway.documents.comparing.comparison import compare, successor_of
from runbook_gateway.documents.document import parse_document

SUBHEADINGS = ["Diagnosis", "Fix", "Fix", "Whom to call"]


@dataclass(frozen=True)
class Part:
    # Stays the same through every edit.
    identity: int
    title: str
    text: str


class Page:
    """Each alert is a list of parts: its own, then its subsections."""

    def __init__(self, draw):
        self.draw = draw
        self.count = 0
        self.sublevel = draw(st.sampled_from(["###", "##"]))
        self.alerts = [self.new_alert() for _ in range(draw(st.integers(1, 5)))]

    def new_text(self, may_be_shared):
        self.count += 1
        if may_be_shared and self.draw(st.booleans()):
            return "Restart the pod."
        return f"Run `kubectl rollout restart deploy/app-{self.count}`."

    def new_alert(self):
        text = self.new_text(may_be_shared=False)
        parts = [Part(self.count, f"Alert{self.count}Firing", text)]
        titles = [title for title in SUBHEADINGS if self.draw(st.booleans())]
        for title in titles:
            # Identical twins under one parent have no identity to keep, nor have any on a page of one level.
            text = self.new_text(may_be_shared=titles.count(title) == 1 and self.sublevel == "###")
            parts.append(Part(self.count, title, text))
        return parts

    def edit(self):
        action = self.draw(st.sampled_from(["insert", "delete", "move", "reword", "add a part", "drop a part"]))
        place = self.draw(st.integers(0, len(self.alerts) - 1))
        if action == "insert":
            self.alerts.insert(place, self.new_alert())
        elif action == "delete" and len(self.alerts) > 1:
            del self.alerts[place]
        elif action == "move":
            self.alerts.append(self.alerts.pop(place))
        elif action == "reword":
            parts = self.alerts[place]
            index = self.draw(st.integers(0, len(parts) - 1))
            parts[index] = replace(parts[index], text=self.new_text(may_be_shared=False))
        elif action == "add a part":
            text = self.new_text(may_be_shared=False)
            part = Part(self.count, self.draw(st.sampled_from(SUBHEADINGS)), text)
            self.alerts[place].insert(self.draw(st.integers(1, len(self.alerts[place]))), part)
        elif action == "drop a part" and len(self.alerts[place]) > 1:
            del self.alerts[place][self.draw(st.integers(1, len(self.alerts[place]) - 1))]
        return action

    def revision(self):
        lines = ["# Alerts"]
        for alert in self.alerts:
            for part in alert:
                lines += [f"{'##' if part is alert[0] else self.sublevel} {part.title}", part.text]
        document = parse_document("\n\n".join(lines).encode())
        parts = [part for alert in self.alerts for part in alert]
        alert_of = {part.identity: alert[0].identity for alert in self.alerts for part in alert}
        return document, dict(zip(parts, document.outline.sections[1:], strict=True)), alert_of


@given(st.data())
def test_sections_keep_their_identity_through_any_edits(data):
    page = Page(data.draw)
    old, old_sections, old_alert_of = page.revision()
    actions = {page.edit() for _ in range(data.draw(st.integers(1, 4)))}
    new, new_sections, new_alert_of = page.revision()
    part_at = {section: part for part, section in new_sections.items()}

    for part, section in old_sections.items():
        successor = successor_of(section, old, new)
        if part in new_sections:
            assert successor.section == new_sections[part]
            assert successor.is_unchanged == (old.text(section).strip() == new.text(successor.section).strip())
            continue
        assert not successor.is_unchanged
        if successor.section:
            assert new_alert_of[part_at[successor.section].identity] == old_alert_of[part.identity]

    listed = compare(old, new).sections
    written = {section.anchor for part, section in new_sections.items() if part not in old_sections}
    assert {change.anchor for change in listed if change.change in ("added", "modified")} == written
    gone = {section.anchor for part, section in old_sections.items() if part not in new_sections}
    assert {change.anchor for change in listed if change.change == "removed"} <= gone
    # A part that is dropped, and added again elsewhere, has moved too.
    if "move" not in actions and not {"add a part", "drop a part"} <= actions:
        assert [change for change in listed if change.change == "moved"] == []
