"""Prints the public API of the packages in a folder, as Markdown.

It parses them, so it needs none of their dependencies. It copies signatures from the source, since `ast.unparse`
differs between versions of Python.
"""

import ast
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
PUBLIC = re.compile(r"[a-zA-Z]\w*|__(init|a?enter|a?exit|a?iter|a?next|call|bool)__")
# The SDK's own decorators are private, and a caller uses them as it would these.
DECORATORS = {"@as_block": "@contextmanager", "@as_async_block": "@asynccontextmanager"}


class Module:
    def __init__(self, path: Path, root: Path) -> None:
        self.package = path.relative_to(root).parent.parts
        self.name = ".".join(self.package + (path.stem,) * (path.stem != "__init__"))
        self.source = path.read_text(encoding="utf-8")
        self.tree = ast.parse(self.source)

    def lines(self, first: int, last: int | None) -> str:
        return "\n".join(self.source.split("\n")[first - 1 : last])

    def find(self, name: str) -> "Definition | None":
        """Follows imports, within the folder."""
        for node in self.tree.body:
            if name_of(node) == name:
                return Definition(self, node)
            if isinstance(node, ast.ImportFrom) and node.level and node.module:
                origin = ".".join((*self.package[: len(self.package) + 1 - node.level], node.module))
                for alias in node.names:
                    if (alias.asname or alias.name) == name and origin in MODULES:
                        return MODULES[origin].find(alias.name)
        return None

    def exports(self) -> "list[Definition]":
        listed = self.find("__all__")
        functions = [node.name for node in self.tree.body if isinstance(node, FUNCTIONS)]
        names = ast.literal_eval(listed.node.value) if listed else filter(PUBLIC.fullmatch, functions)
        return [found for name in names if (found := self.find(name))]

    def unexported_in(self, node: ast.AST) -> "list[Definition]":
        mentioned = [self.find(each.id) for each in ast.walk(node) if isinstance(each, ast.Name)]
        return [found for found in mentioned if found and found not in EXPORTED]


class Definition(NamedTuple):
    module: Module
    node: ast.stmt


def name_of(node: ast.AST) -> str:
    target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", node)
    return getattr(target, "id", None) or getattr(target, "name", "")


def docstring(module: Module, body: list[ast.stmt], index: int) -> list[str]:
    node = body[index] if index < len(body) else None
    is_text = isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str)
    return [module.lines(node.lineno, node.end_lineno)] if is_text else []


def decorators(module: Module, node: ast.ClassDef | ast.FunctionDef) -> list[str]:
    lines = [module.lines(each.lineno, each.end_lineno) for each in node.decorator_list]
    return [re.sub(r"@\w+", lambda match: DECORATORS.get(match[0], match[0]), line) for line in lines]


def function(module: Module, node: ast.FunctionDef) -> str:
    # The SDK's type checker demands a return type, so the signature ends with that.
    signature = module.lines(node.lineno, node.returns.end_lineno).removesuffix(" ...")
    ALIASES.update((found, None) for found in module.unexported_in(node.args) if isinstance(found.node, ast.Assign))
    doc = docstring(module, node.body, 0)
    return "\n".join([*decorators(module, node), signature if doc else f"{signature} ...", *doc])


def attributes(module: Module, init: ast.FunctionDef) -> Iterator[tuple[str, str]]:
    """Those that `__init__` sets, with the types of its parameters of the same names."""
    types = {each.arg: each.annotation for each in init.args.args + init.args.kwonlyargs}
    for index, statement in enumerate(init.body):
        doc = [textwrap.dedent(text) for text in docstring(module, init.body, index + 1)]
        for node in ast.walk(statement):
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and name_of(node.value) == "self":
                kind = types.get(node.attr)
                rest = f": {ast.get_source_segment(module.source, kind)}" if kind else " = ..."
                yield node.attr, textwrap.indent("\n".join([node.attr + rest, *doc]), "    ")


def members(module: Module, node: ast.ClassDef) -> dict[str, str]:
    """With those of its private bases."""
    found: dict[str, str] = {}
    for base in node.bases:
        for private in module.unexported_in(base):
            found |= members(*private) if isinstance(private.node, ast.ClassDef) else {}
    for index, member in enumerate(node.body):
        name = name_of(member)
        if name == "__init__":
            found = dict(attributes(module, member)) | found
            # A constructor that takes a private class is not for users.
            if any(isinstance(each.node, ast.ClassDef) for each in module.unexported_in(member.args)):
                continue
        if isinstance(member, FUNCTIONS) and PUBLIC.fullmatch(name):
            found[name] = f"\n{function(module, member)}\n"
        elif name:
            doc = docstring(module, node.body, index + 1)
            found[name] = "\n".join([module.lines(member.lineno, member.end_lineno), *doc])
    return {name: text for name, text in found.items() if PUBLIC.fullmatch(name)}


def declaration(module: Module, node: ast.stmt) -> str:
    if isinstance(node, FUNCTIONS):
        return function(module, node)
    if not isinstance(node, ast.ClassDef):
        return module.lines(node.lineno, node.end_lineno)
    bases = [ast.get_source_segment(module.source, base) for base in node.bases if not module.unexported_in(base)]
    header = f"class {node.name}({', '.join(bases)}):" if bases else f"class {node.name}:"
    doc = [f"{text}\n" for text in docstring(module, node.body, 0)]
    text = "\n".join([*decorators(module, node), header, *doc, *members(module, node).values()])
    return re.sub(r"\n{3,}", "\n\n", text).replace(f"{header}\n\n", f"{header}\n").strip()


ROOT = Path(sys.argv[1])
MODULES = {module.name: module for module in (Module(path, ROOT) for path in ROOT.rglob("*.py"))}
# Modules with no `__all__` are parts of another, except pytest's plug-in.
SHOWN = [
    module
    for name, module in sorted(MODULES.items(), key=lambda entry: (not entry[0].startswith("tenure"), entry[0]))
    if "._" not in name and (module.find("__all__") or "." not in name)
]
EXPORTED = {found: module for module in reversed(SHOWN) for found in module.exports()}
ALIASES: dict[Definition, None] = {}

for shown in SHOWN:
    print(f"## {shown.name}\n\n{ast.get_docstring(shown.tree) or ''}\n")
    ALIASES.clear()
    for export in shown.exports():
        print(f"### {name_of(export.node)}\n")
        first = EXPORTED[export]
        print(f"```python\n{declaration(*export)}\n```\n" if first is shown else f"The same as in `{first.name}`.\n")
    if ALIASES:
        print("### Other types\n\nThe declarations above also mention these types, which cannot be imported:\n")
        print("```python", *(declaration(*alias) for alias in ALIASES), "```\n", sep="\n")
