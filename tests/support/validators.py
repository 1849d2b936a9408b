"""OpenUSD's validators, and the rules of ours that answer each of their errors."""

import pytest

pytest.importorskip("pxr", reason="OpenUSD is absent")
import judge  # noqa: E402, F401
from pxr import Usd, UsdValidation  # noqa: E402

COMPOSITION = "missing-asset missing-prim composition-cycle invalid-relocate invalid-layer-offset"
COMPOSITION += " invalid-expression unsupported-format syntax missing-separator not-a-layer limit"
ANSWERS = {
    "CompositionError": COMPOSITION,
    "UnresolvableDependency": COMPOSITION
    + " missing-file mdl-module remote-file computed-path source",
    "MissingDefaultPrim": "default-prim",
    "MissingMetersPerUnitMetadata": "stage-meters-per-unit-missing",
    "MissingUpAxisMetadata": "stage-up-axis-missing",
    "InvalidSubsetFamily": "subset-family",
    "NotImageableSubsetParent": "subset-parent",
    "InvalidNestedGprims": "nested-gprim",
    "RigidBodyNonXformable": "body-not-xformable",
    "RigidBodyNonInstanceable": "body-in-instance",
    "RigidBodyOrientationScale": "body-sheared",
    "MassInvalidValues": "invalid-mass",
    "DensityInvalidValues": "invalid-mass",
    "InertiaInvalidValues": "invalid-inertia",
    "ColliderNonUniformScale": "collider-uneven-scale",
    "ColliderSpherePointsDataMissing": "collider-points",
    "JointInvalidPrimRel": "joint-target-not-a-body",
    "JointMultiplePrimsRel": "joint-target-not-a-body",
    "NestedArticulation": "nested-articulation",
    "ArticulationOnStaticBody": "static-articulation",
    "ConnectableInNonContainer": "shader-nesting",
    "InvalidConnectableHierarchy": "shader-nesting",
    "MissingMaterialBindingAPI": "material-binding-api",
    "MaterialBindingPropNotARel": "material-binding-kind",
    "InvalidMaterialCollection": "collection-binding material-binding empty-binding",
    "InvalidResourcePath": "collection-binding material-binding",
    "NonShaderConnection": "normal-map",
    "InvalidFile": "normal-map missing-file",
    "InvalidSourceColorSpace": "normal-map",
    "NonCompliantBiasAndScale": "normal-map",
    "NonCompliantScaleValues": "normal-map-range",
    "NonCompliantBiasValues": "normal-map-range",
    "InvalidImplementationSrc": "invalid-token",
    "MissingSourceType": "shader-id",
    "MissingShaderIdInRegistry": "shader-id foreign-shader",
    "MissingSourceTypeInRegistry": "foreign-shader",
    "MismatchedPropertyType": "shader-input-type",
    "MissingFamilyNameOnGeomSubset": "subset-family-name",
    "InvalidFamilyType": "subset-family-type",
    "MissingSkelBindingAPI": "skel-binding-api",
    "InvalidSkelBindingAPIApply": "skel-root",
    "LayerNotInPackage": "missing-asset",
    "AssetNotInPackage": "missing-file",
    "UnsupportedFileExtensionInPackage": "package-member",
    "CompressionDetected": "compressed-package",
    "ByteMisalignment": "package-alignment",
}
CONTEXT = UsdValidation.ValidationContext(
    UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
)


def complaints(path):
    """Each error of OpenUSD's validators, as its name, its prim or "/", and its message."""
    found = []
    stage = Usd.Stage.Open(str(path))
    for error in CONTEXT.Validate(stage):
        prims = [site.GetPrim() or site.GetProperty().GetPrim() for site in error.GetSites()]
        where = next((str(prim.GetPath()) for prim in prims if prim), "/")
        found.append((error.GetName(), where, error.GetMessage()))
    return found


def unanswered(theirs, findings):
    """Those with no finding of a matching rule. A finding with a count stands for other prims."""
    left = []
    for name, where, message in theirs:
        rules = ANSWERS.get(name, "").split()
        anywhere = where == "/" or name in ("CompositionError", "InvalidFile")
        if not any(
            it["rule"].split("/")[1] in rules
            and (anywhere or it["count"] > 1 or it["path"].split(".")[0] == where)
            for it in findings
        ):
            left.append((name, where, message))
    return left
