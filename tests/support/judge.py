"""OpenUSD's view of a layer or a stage, as plain data that can be compared."""

import os

import pytest
from harness import simstage

pytest.importorskip("pxr", reason="OpenUSD is absent")
from pxr import Sdf, Usd, UsdUtils  # noqa: E402

# OpenUSD's warnings about the faults that tests make on purpose go here.
QUIET = UsdUtils.CoalescingDiagnosticDelegate()
EVERY_PRIM = Usd.TraverseInstanceProxies(Usd.PrimAllPrimsPredicate)


def comparable(value):
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items()}
    if isinstance(value, Sdf.AssetPath):
        return os.path.realpath(value.resolvedPath) if value.resolvedPath else value.path
    if "ListOp" in type(value).__name__ or "ArrayEdit" in type(value).__name__:
        return str(value)
    return repr(value)


def describe_layer(path):
    """The layer as OpenUSD prints it, which has every spec and field."""
    return Sdf.Layer.OpenAsAnonymous(str(path)).ExportToString()


def describe_property(prop):
    if isinstance(prop, Usd.Relationship):
        return prop.GetTargets()
    samples = [(round(time, 7), comparable(prop.Get(time))) for time in prop.GetTimeSamples()]
    return prop.GetTypeName(), comparable(prop.Get()), sorted(samples), prop.GetConnections()


def describe_stage(stage):
    facts = {}
    for prim in stage.Traverse(EVERY_PRIM):
        if not prim.GetPath().pathString.startswith("/Flattened_Prototype_") and prim.IsActive():
            facts[prim.GetPath().pathString] = {
                "kind": (prim.GetTypeName(), prim.GetSpecifier(), prim.IsInstance()),
                "schemas": list(prim.GetPrimTypeInfo().GetAppliedAPISchemas()),
                "customData": comparable(prim.GetCustomData()),
                **{
                    prop.GetName(): describe_property(prop) for prop in prim.GetAuthoredProperties()
                },
            }
    return list(facts.items())


def flattened(root, *options, status=0):
    """The stage that OpenUSD composes from our flattening of the file."""
    output = root.with_name("flat.usdc")
    simstage("convert", root, "--flatten", "--keep-going", "-o", output, *options, status=status)
    return Usd.Stage.Open(Sdf.Layer.OpenAsAnonymous(str(output)))


def assert_composes_alike(root, status=0):
    ours = describe_stage(flattened(root, status=status))
    assert ours == describe_stage(Usd.Stage.Open(str(root)))
    return dict(ours)


def silences_a_class(root):
    """Whether OpenUSD 25.11 silences the copy of a specialized class that holds its opinions.

    It does so where a variant repeats a specialize, and may lose the class altogether. Its later
    source keeps the first copy, as we do.
    """
    stage = Usd.Stage.Open(str(root))
    for prim in stage.TraverseAll():
        index = prim.ComputeExpandedPrimIndex()
        arcs = index.rootNode.children
        if any(it.arcType.displayName == "specialize" and it.isInert for it in arcs):
            return True
    return False
