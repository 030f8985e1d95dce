"""What was set aside, and how well the classifier does, in sentences."""

from app.ui.summaries import AnalysisNotes
from clustering.analyses.phases.result import PhaseResult
from clustering.core.formatting import format_count


def list_findings(result: PhaseResult) -> list[str]:
    return [describe_short_segments(result), describe_classifier(result)]


def describe_short_segments(result: PhaseResult) -> str:
    by_count, by_time = result.phases.short_fractions
    return (
        f"Too short to be phases: {by_count:.0%} of the pieces, which is {by_time:.0%} of the time."
    )


def describe_classifier(result: PhaseResult) -> str:
    if result.saved_model:
        return "These patterns come from a saved model, and are cut with its settings."
    if not (classifier := result.classifier):
        return ""
    return (
        f"On {format_count(len(classifier.tested_drivers), 'driver')} that it never saw, the "
        f"classifier agrees on {classifier.agreement:.1%} of the phases, and logistic regression "
        f"on {classifier.baseline:.1%}. That is agreement with the clustering, not with any "
        "ground truth."
    )


NOTES = AnalysisNotes(list_findings)
