"""Reference entries in Markdown, from signatures and numpydoc docstrings."""

import inspect
import re
from textwrap import dedent, fill, indent

FIELD_SECTIONS = {"Parameters", "Attributes", "Returns", "Yields", "Raises", "Warns"}


def reference(name: str, thing, level: int = 3) -> str:
    """The entry for a function, or for a class and its methods."""
    short_name = name.split(".")[-1]
    entry = (
        f"{'#' * level} `{name}` {{#{name.lower()}}}\n\n::: {{.reference}}\n"
        f"```python\n{signature(short_name, thing)}\n```\n\n"
        f"{docstring(inspect.getdoc(thing) or '')}\n:::\n"
    )
    methods = own_methods(thing) if inspect.isclass(thing) else {}
    entries = [reference(f"{name}.{key}", method, level + 1) for key, method in methods.items()]
    return "\n".join([entry, *entries])


def own_methods(cls: type) -> dict:
    """The public methods of `cls`, inherited ones included, that this package defines."""
    return {
        name: getattr(cls, name)
        for base in reversed(cls.__mro__)
        if base.__module__.startswith("knn_nb")
        for name in vars(base)
        if not name.startswith("_")
        and inspect.isroutine(getattr(cls, name))
        and getattr(cls, name).__module__.startswith("knn_nb")
    }


def signature(name: str, thing) -> str:
    """A call with its defaults. Annotations are left to the source, which is folded below."""
    try:
        parameters = inspect.signature(thing).parameters.values()
    except ValueError:  # a subclass of a built-in, such as a warning
        return name
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    call = name + str(inspect.Signature(bare))
    return fill(call, 80, subsequent_indent=" " * 4, break_long_words=False)


def docstring(text: str) -> str:
    """A numpydoc docstring as Markdown."""
    summary, *sections = re.split(r"^(\w[\w ]*)\n-{3,}\n", text, flags=re.M)
    parts = [summary]
    for title, body in zip(sections[::2], sections[1::2]):
        parts += [f"**{title}**", fields(body) if title in FIELD_SECTIONS else body]
    doctest = re.compile(r"^>>> .*(?:\n.+)*", re.M)
    return doctest.sub(lambda match: f"```python\n{match[0]}\n```", "\n\n".join(parts))


def fields(body: str) -> str:
    """Lines of `name : type`, each followed by an indented description, as a definition list."""
    items = []
    for head, description in re.findall(r"^(\S.*)((?:\n(?: .*|$))*)", body, flags=re.M):
        name, _, kind = head.partition(" : ")
        kind = re.sub(r'"[^"]*"', r"`\g<0>`", kind)  # or its quotation marks would be curled
        term = f"`{name}` {kind}" if re.fullmatch(r"[\w*]+(, [\w*]+)*", name) else head
        description = indent(dedent(description).strip(), " " * 4).lstrip()
        items.append(f"{term}\n:   {description}" if description else term)
    return "\n\n".join(items)
