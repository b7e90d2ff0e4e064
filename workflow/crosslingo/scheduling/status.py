"""The state of each of a study's results, with the reasons for stale and corrupt ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from crosslingo.errors import UserError
from crosslingo.store import Store
from crosslingo.store.plans import read_plans
from crosslingo.study.planning.study import PlannedStudy
from crosslingo.study.specs.base import Spec

MAX_VALUE_LENGTH = 80


@dataclass(frozen=True)
class Status:
    display_name: str
    result_id: str
    state: Literal["done", "running", "damaged", "interrupted", "stale", "new"]
    reasons: tuple[str, ...] = ()


def _format_value(value: object) -> str:
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return text if len(text) < MAX_VALUE_LENGTH else f"{text[: MAX_VALUE_LENGTH - 3]}..."


class _SpecDiffer:
    """Compares two specs and their dependencies recursively, by settings and file hashes."""

    def __init__(self, planned_study: PlannedStudy, store: Store) -> None:
        self._planned, self._store = planned_study, store
        self._cache: dict[tuple[str, str], list[str]] = {}

    def list_differences(self, old_id: str, new_id: str) -> list[str]:
        if (old_id, new_id) not in self._cache:
            differences = self._compare_specs(old_id, self._planned.specs[new_id])
            self._cache[old_id, new_id] = list(dict.fromkeys(differences))
        return self._cache[old_id, new_id]

    def _compare_specs(self, old_id: str, new_spec: Spec) -> Iterator[str]:
        manifest = self._store.find_manifest(old_id)
        if not manifest or manifest.stage != new_spec.stage:
            yield f"it reads another {new_spec.stage} result"
            return
        try:
            old_spec = self._store.read_spec(old_id)
        except UserError:
            old_spec = None
        if old_spec is None or manifest.version != new_spec.version:
            yield f"crosslingo's {new_spec.stage} stage has changed"
        if old_spec is not None:
            fields = (old_spec.dump_hashed_fields(), new_spec.dump_hashed_fields())
            yield from self._compare_values("", *fields, new_spec.model_dump(mode="json"))

    def _compare_values(
        self, key: str, old_value: Any, new_value: Any, new_with_paths: Any
    ) -> Iterator[str]:
        if old_value == new_value:
            return
        if isinstance(new_value, dict) and "sha256" in new_value:
            yield f"{new_with_paths['path']} has other content"
        elif key == "requests":
            yield "the suites to predict have changed"
        elif isinstance(old_value, dict) and isinstance(new_value, dict):
            if (
                "result" in old_value
                and "result" in new_value
                and old_value["result"] != new_value["result"]
            ):
                yield from self.list_differences(old_value["result"], new_value["result"])
                return
            # An added or removed language is reported with the languages, not its translator.
            for name in sorted(
                {*old_value} & {*new_value} if key == "translators" else {*old_value, *new_value}
            ):
                values = (old_value.get(name), new_value.get(name), new_with_paths.get(name))
                yield from self._compare_values(name, *values)
        elif _are_parallel_records(old_value, new_value):
            for values in zip(old_value, new_value, new_with_paths, strict=True):
                yield from self._compare_values(key, *values)
        else:
            yield f"{key}: {_format_value(old_value)} -> {_format_value(new_value)}"


def _are_parallel_records(old_value: Any, new_value: Any) -> bool:
    are_lists = isinstance(old_value, list) and isinstance(new_value, list)
    return are_lists and len(old_value) == len(new_value) and isinstance(new_value[0], dict)


def list_statuses(planned_study: PlannedStudy, store: Store) -> list[Status]:
    plans = list(read_plans(store.get_plans_directory(planned_study.plan.study.name)))
    differ = _SpecDiffer(planned_study, store)

    def get_status(name: str, result_id: str) -> Status:
        if store.is_finished(result_id):
            return Status(name, result_id, "done")
        if store.is_locked(result_id):
            return Status(name, result_id, "running")
        if integrity_error := store.find_integrity_error(result_id):
            return Status(name, result_id, "damaged", (integrity_error,))
        earlier_ids = (plan.results[name] for plan in plans if name in plan.results)
        if earlier_id := next(filter(store.is_finished, earlier_ids), None):
            reasons = tuple(differ.list_differences(earlier_id, result_id))
            return Status(name, result_id, "stale", reasons)
        return Status(
            name, result_id, "interrupted" if (store.root / result_id).exists() else "new"
        )

    display_names: dict[str, str] = {}
    for name, result_id in planned_study.plan.results.items():
        display_names.setdefault(result_id, name)
    return [get_status(name, result_id) for result_id, name in display_names.items()]
