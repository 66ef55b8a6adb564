"""Recomputes the features of labelled texts, by running the model at their locations."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from glossator.analysis.exemplars import extract_signature
from glossator.annotate.placement import find_snippet_sites
from glossator.artifacts.calibration import Features
from glossator.encoding.encoder_inputs import Exemplar
from glossator.errors import GlossatorError, SourceError
from glossator.generation.exemplar_features import compare_with_exemplar
from glossator.generation.generator import CommentGenerator, list_decoded_tags
from glossator.generation.scoring import extract_exemplar_features, extract_features, get_text_type
from glossator.java.comment_cleaning import clean_summary
from glossator.java.comments import get_doc_comment_text
from glossator.java.declarations import find_declarations, get_expected_tags
from glossator.java.excerpts import Excerpt, extract_excerpt
from glossator.java.javadoc import read_javadoc
from glossator.java.parsing import JavaFile, parse_java
from glossator.java.sites import Kind, Site, Tag
from glossator.parallel import map_in_threads
from glossator.project.git import Git, is_repository_root
from glossator.project.source_file import DecodedSource
from glossator.training.labels import Label, format_tag


class Sample(NamedTuple):
    """A label with the input of its regression."""

    label: Label
    #: A key of `FEATURES`.
    text_type: str
    #: An element of `THRESHOLD_KINDS`.
    kind: str
    features: Features


class _LabelledSite(NamedTuple):
    excerpt: Excerpt
    tags: list[Tag]
    labels: list[tuple[Label, Exemplar | None]]


def open_repository(projects_directory: Path, repository: str) -> Git:
    """Returns the clone of `repository` in `projects_directory`."""
    if not is_repository_root(directory := projects_directory / repository):
        raise GlossatorError(
            f"{directory}: not a git repository; --projects must hold a clone of {repository}"
        )
    return Git(directory)


def parse_committed_file(git: Git, commit: str, path: str) -> JavaFile:
    """Parses the file `path` as of `commit`, ignoring the work tree."""
    return parse_java(
        DecodedSource.decode(git.read_output("cat-file", "blob", f"{commit}:{path}")).data
    )


def list_site_tags(site: Site) -> list[Tag]:
    """Returns the tags of `site` whose texts the model generates."""
    return [] if site.kind is Kind.SNIPPET else list_decoded_tags(get_expected_tags(site))


def compute_samples(
    generator: CommentGenerator,
    labels: Sequence[Label],
    projects_directory: Path,
    advance: Callable[[int], None],
) -> list[Sample]:
    """Returns a sample for each of `labels` whose text `generator` produces at its location.

    `advance` receives the number of labels of each finished site.
    """
    samples = []
    sites = list(_locate_sites(labels, projects_directory))
    results = map_in_threads(partial(_compute_site_samples, generator), sites)
    for site, site_samples in zip(sites, results, strict=True):
        samples += site_samples
        advance(len(site.labels))
    return samples


def _locate_sites(labels: Iterable[Label], projects_directory: Path) -> Iterator[_LabelledSite]:
    groups = defaultdict(list)
    for label in labels:
        groups[label.repository, label.commit, label.path, label.line, label.end_line].append(label)
    names = sorted({repository for repository, *_ in groups})
    repositories = {name: open_repository(projects_directory, name) for name in names}
    parse_file = lru_cache(maxsize=16)(parse_committed_file)

    def find_site(label: Label, path: str, line: int, end_line: int = 0) -> Site | None:
        """Returns None for a snippet that placement does not select, which varies by version."""
        location = f"{label.repository}/{path}:{line} at commit {label.commit}"
        try:
            file = parse_file(repositories[label.repository], label.commit, path)
        except SourceError as error:
            raise GlossatorError(f"{location}: {error}") from error
        for site in find_snippet_sites(file) if end_line else find_declarations(file):
            if site.line == line and end_line in (0, site.end_line):
                return site
        if end_line:
            return None
        raise GlossatorError(f"{location}: a label names this line, but no site starts there")

    def find_exemplar(label: Label) -> Exemplar | None:
        path = label.exemplar_path
        if not (path and (site := find_site(label, path, label.exemplar_line))):
            return None
        summary = clean_summary(
            read_javadoc(get_doc_comment_text(site) or "").summary, site.kind, site.name
        )
        return Exemplar(
            label.exemplar_path, site.line, extract_signature(extract_excerpt(site)), summary, True
        )

    for _, group in sorted(groups.items()):
        if site := find_site(group[0], group[0].path, group[0].line, group[0].end_line):
            pairs = [(label, find_exemplar(label)) for label in group]
            yield _LabelledSite(extract_excerpt(site), list_site_tags(site), pairs)


def _compute_site_samples(generator: CommentGenerator, site: _LabelledSite) -> list[Sample]:
    # All tags are decoded, as in `annotate`: before format 4, they share an activation scale.
    beams = generator.generate_candidates(site.excerpt, None, site.tags)
    targets = {
        format_tag(tag): (tag, beam) for tag, beam in zip((None, *site.tags), beams, strict=True)
    }
    own_summary = beams[0][0].text if beams[0] else ""
    samples = []
    for label, exemplar in site.labels:
        tag, beam = targets.get(label.tag, (None, []))
        if exemplar:
            [beam] = generator.generate_candidates(site.excerpt, exemplar)
        if not (match := next((item for item in beam if item.text == label.text), None)):
            continue
        if exemplar:
            overlap = compare_with_exemplar(match.text, own_summary, site.excerpt, exemplar)
            text_type = "exemplar"
            features = extract_exemplar_features(match.log_probability, match.grounding, overlap)
        else:
            text_type = get_text_type(site.excerpt, tag)
            features = extract_features(match.log_probability, match.grounding, site.excerpt, tag)
        samples.append(Sample(label, text_type, "tag" if tag else site.excerpt.kind, features))
    return samples
