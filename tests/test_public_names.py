from importlib import import_module
from inspect import getmembers, isclass, isfunction, signature
from pkgutil import iter_modules

import incomplete


def test_public_signatures_can_be_inspected():
    """An unquoted annotation that is imported only for mypy would raise a NameError here."""
    names = [each.name for each in iter_modules(incomplete.__path__) if each.ispkg]
    packages = [incomplete, *(import_module(f"incomplete.{name}") for name in names)]
    public = [getattr(each, name) for each in packages for name in getattr(each, "__all__", ())]
    public += [method for kind in filter(isclass, public) for _, method in getmembers(kind)]
    ours = [f for f in filter(isfunction, public) if str(f.__module__).startswith("incomplete")]
    assert len(list(map(signature, ours))) > 300
