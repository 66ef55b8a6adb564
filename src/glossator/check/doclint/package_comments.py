"""Finds the declaration in `package-info.java` or `module-info.java`, which needs a comment."""

from glossator.analysis.type_resolver import TypeResolver
from glossator.java.comments import pair_with_comments
from glossator.java.declarations import get_type_name
from glossator.java.doc_tags import DocComment, find_attached_comments, parse_doc_comment
from glossator.java.sites import Kind, Site, Visibility


def find_package_site(resolver: TypeResolver) -> Site | None:
    """Returns the module that the file declares, or its package if it is `package-info.java`.

    The result has the kind of a type, since both have a page of their own. Source without a path
    counts as `package-info.java` if it declares nothing but a package.
    """
    file, path = resolver.file, resolver.outline.path
    if path and path.name not in ("package-info.java", "module-info.java"):
        return None
    entries = [
        (node, comments)
        for node, comments in pair_with_comments(file, file.root.children)
        if node.type != "import_declaration"
    ]
    if len(entries) != 1 or entries[0][0].type not in ("package_declaration", "module_declaration"):
        return None
    [(node, comments)] = entries
    name = get_type_name(file, node.child_by_field_name("name") or node)
    return Site(file, Kind.TYPE, name, "", (node,), node, comments, Visibility.PUBLIC)


def get_package_noun(site: Site) -> str:
    """Returns `package` or `module` for a result of `find_package_site`."""
    return site.member.type.removesuffix("_declaration")


def parse_package_doc(site: Site) -> DocComment | None:
    """Parses the comment that javadoc shows for `site`, even if that is a license header."""
    if not (nodes := find_attached_comments(site)):
        return None
    start = nodes[0].start_byte
    return parse_doc_comment(site.file.data[start : nodes[-1].end_byte], start)
