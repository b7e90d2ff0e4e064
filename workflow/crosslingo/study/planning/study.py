"""Planning a whole study."""

from dataclasses import dataclass

from crosslingo.study.config.study import Study
from crosslingo.study.plan import Plan
from crosslingo.study.planning.context import SectionContext
from crosslingo.study.planning.limits import check_entry_counts
from crosslingo.study.planning.planner import JobSize, Planner
from crosslingo.study.planning.section import plan_section
from crosslingo.study.specs.base import Spec
from crosslingo.study.tasks import load_tasks


@dataclass(frozen=True)
class PlannedStudy:
    plan: Plan
    specs: dict[str, Spec]  # By result id, each after its dependencies.
    job_sizes: dict[str, JobSize]


def _list_usage_inputs(planner: Planner, endpoint_results: list[str]) -> tuple[str, ...]:
    """List the dependencies of `endpoint_results` that themselves need no request."""
    downstream_ids = set(endpoint_results)
    for result_id, spec in planner.specs.items() if downstream_ids else ():
        if downstream_ids.intersection(spec.dependencies):
            downstream_ids.add(result_id)
    input_ids = {
        dependency_id
        for result_id in endpoint_results
        for dependency_id in planner.specs[result_id].dependencies
    }
    return tuple(sorted(input_ids - downstream_ids))


def plan_study(study: Study) -> PlannedStudy:
    check_entry_counts(study)
    planner, sections = Planner(study), {}
    for name, section in study.sections.items():
        task = load_tasks()[name].with_leading_metric(section.metric)
        sections[name] = plan_section(SectionContext(planner, task, section))
    endpoint_results = [spec.result_id for spec in planner.specs.values() if spec.uses_endpoint]
    plan = Plan(
        study=study,
        sections=sections,
        systems=tuple(planner.systems),
        results=planner.results,
        missing=planner.missing,
        input_paths=planner.list_input_paths(),
        endpoint_results=tuple(endpoint_results),
        usage_inputs=_list_usage_inputs(planner, endpoint_results),
    )
    return PlannedStudy(plan, planner.specs, planner.job_sizes)
