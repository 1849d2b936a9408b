// Edits of a document change only what they must, follow the file's style, and can be undone.
#include <ftw.h>

#include "support/support.h"
#include "usd/layer/edit/document.h"

static sst_text findings;

static sst_document *open_document(const char *text)
{
    sst_document *document;
    findings.count = 0;
    assert_int_equal(
        sst_document_open(scratch_file("edited.usda", text), logging_sink(&findings), &document),
        SST_OK);
    return document;
}

static const char *text_of(const sst_document *document)
{
    size_t size;
    return sst_document_text(document, &size);
}

// Also undoes every edit, which must give back the text that was opened.
static void expect_and_close(sst_document *document, const char *expected)
{
    assert_string_equal(text_of(document), expected);

    while (sst_document_undo(document) == SST_OK) {
    }
    sst_file original;
    assert_int_equal(sst_file_read(scratch_path("edited.usda"), &original), 0);
    assert_string_equal(text_of(document), original.bytes);
    sst_file_close(&original);
    sst_document_close(document);
}

#define OK(call) assert_int_equal(sst_document_##call, SST_OK)
#define REFUSED(call) assert_int_equal(sst_document_##call, SST_ERROR_ARGUMENT)

static void values_change_in_place(void **state)
{
    sst_document *document =
        open_document("#usda 1.0\ndef \"A\" {\n  float  x   = 1.50 # why\n  int y (hidden = true)\n"
                      "  token z.connect = </A.x>\n  custom string s = \"1\"\n}\n");
    OK(set(document, "/A.x", NULL, "2"));
    OK(set(document, "/A.y", NULL, "3"));
    OK(set(document, "/A.z", NULL, "\"a\""));
    OK(set(document, "/A.s", "uniform double", "1"));
    OK(set(document, "/A.w", "custom float3", "(1, 2, 3)"));
    expect_and_close(
        document, "#usda 1.0\ndef \"A\" {\n  float  x   = 2 # why\n  int y = 3 (hidden = true)\n"
                  "  token z.connect = </A.x>\n  token z = \"a\"\n  custom uniform double s = 1\n"
                  "  custom float3 w = (1, 2, 3)\n}\n");
}

static void new_text_follows_the_files_line_ends_and_tabs(void **state)
{
    sst_document *document = open_document("#usda 1.0\r\nover \"A\"\r\n{\r\n\tint x = 1\r\n}");
    OK(define(document, "/A", "Xform"));
    OK(define(document, "/A/B/C", "Cube"));
    OK(set(document, "/A/B/C.size", "double", "4"));
    OK(define(document, "/D", NULL));
    OK(set_metadata(document, "/", "upAxis", "\"Z\""));
    expect_and_close(
        document,
        "#usda 1.0\r\n(\r\n\tupAxis = \"Z\"\r\n)\r\ndef Xform \"A\"\r\n{\r\n\tint x = 1\r\n\r\n"
        "\tover \"B\"\r\n\t{\r\n\t\tdef Cube \"C\"\r\n\t\t{\r\n\t\t\tdouble size = "
        "4\r\n\t\t}\r\n\t}\r\n"
        "}\r\n\r\ndef \"D\"\r\n{\r\n}\r\n");
}

static void lists_grow_in_their_own_style(void **state)
{
    sst_document *document = open_document(
        "#usda 1.0\n(subLayers = [])\ndef \"A\" (\n    prepend apiSchemas = [\n        \"One\" # "
        "first\n    ]\n"
        "    references = @a.usda@ (offset = 1)\n) {}\ndef \"B\" (apiSchemas = [\"One\"]) {}\n");
    OK(apply_schema(document, "/A", "Two"));
    OK(apply_schema(document, "/A", "One"));
    OK(apply_schema(document, "/B", "Two:x"));
    OK(add_arc(document, "/A", "references", "b@c.usda", "/P"));
    OK(add_arc(document, "/B", "inherits", NULL, "/A"));
    OK(add_arc(document, "/", "subLayers", "s.usda", NULL));
    expect_and_close(document,
                     "#usda 1.0\n(subLayers = [@s.usda@])\ndef \"A\" (\n    prepend apiSchemas = "
                     "[\n        \"One\", # first\n"
                     "        \"Two\"\n    ]\n    references = [@a.usda@ (offset = 1), "
                     "@@@b@c.usda@@@</P>]\n) {}\n"
                     "def \"B\" (apiSchemas = [\"One\", \"Two:x\"]; prepend inherits = </A>) {}\n");
}

static void variants_are_selected_and_entered(void **state)
{
    sst_document *document =
        open_document("#usda 1.0\ndef \"A\" (\n    variants = {\n        string a = "
                      "\"x\" # now\n    }\n)\n{\n}\n");
    OK(select_variant(document, "/A", "a", "y"));
    OK(select_variant(document, "/A", "b-c", "z"));
    OK(set(document, "/A{a=y}.n", "int", "1"));
    expect_and_close(document,
                     "#usda 1.0\ndef \"A\" (\n    variants = {\n        string a = \"y\" # "
                     "now\n        string \"b-c\" = \"z\"\n    }\n"
                     "    prepend variantSets = \"a\"\n)\n{\n    variantSet \"a\" = {\n        "
                     "\"y\" {\n            int n = 1\n        }\n    }\n}\n");
}

static void connections_replace_list_edits(void **state)
{
    sst_document *document = open_document(
        "#usda 1.0\ndef \"A\" {\n    prepend rel r = </B>\n    float x = 1\n    rel q\n}\n");
    OK(connect(document, "/A.r", NULL, "/C"));
    OK(connect(document, "/A.x", NULL, "/C.y"));
    OK(connect(document, "/A.q", "rel", "/C"));
    OK(set_metadata(document, "/A.x", "doc", "\"m\""));
    expect_and_close(document,
                     "#usda 1.0\ndef \"A\" {\n    float x = 1 (\n        doc = \"m\"\n    )\n   "
                     " float x.connect = </C.y>\n"
                     "    rel q = </C>\n    rel r = </C>\n}\n");
}

static void removal_keeps_comments_and_neighbours(void **state)
{
    sst_document *document = open_document(
        "#usda 1.0\ndef \"A\" (kind = \"group\"; hidden = true) {\n    # above\n    int x = 1 "
        "(hidden = true) # beside\n"
        "    int y = 2; int z = 3\n    int x.timeSamples = {1: 2}\n    def \"B\" {\n    }\n}\n");
    OK(remove(document, "/A.x"));
    OK(remove(document, "/A.y"));
    OK(remove(document, "/A/B"));
    OK(set_metadata(document, "/A", "kind", NULL));
    expect_and_close(
        document,
        "#usda 1.0\ndef \"A\" (hidden = true) {\n    # above\n    # beside\n    int z = 3\n}\n");
}

static void refused_edits_change_nothing(void **state)
{
    const char *text = "#usda 1.0\ndef \"A\" {\n    int x = 1\n}\n";
    sst_document *document = open_document(text);
    REFUSED(set(document, "/A.x", NULL, "\"one\""));
    assert_contains(findings.items, "edit/refused /A.x 0:0 expected a number");
    REFUSED(set(document, "/A.x", NULL, "2\nint y = 3"));
    REFUSED(set(document, "/A.x", NULL, "2 # hidden"));
    REFUSED(set(document, "/New/B.x", "int", "1.2.3"));
    REFUSED(set(document, "/A.y", NULL, "1"));
    REFUSED(set(document, "/A.y", "int z = 1; int", "1"));
    REFUSED(define(document, "/A/B", "X \"C\" {}\ndef"));
    REFUSED(define(document, "/A b", NULL));
    REFUSED(remove(document, "/Nothing"));
    REFUSED(apply_schema(document, "/A", "a\", \"b"));
    REFUSED(connect(document, "/A.x", NULL, "/B>"));
    REFUSED(select_variant(document, "/A", "v", "no such"));
    REFUSED(undo(document));
    expect_and_close(document, text);
}

static void a_file_changed_meanwhile_is_not_overwritten(void **state)
{
    sst_document *document = open_document("#usda 1.0\n");
    OK(define(document, "/A", NULL));
    OK(save(document, NULL));
    OK(save(document, NULL));
    scratch_file("edited.usda", "#usda 1.0\n# theirs\n");
    assert_int_equal(sst_document_save(document, NULL), SST_ERROR_INPUT);
    assert_contains(findings.items, "edit/changed-on-disk");
    sst_document_close(document);
}

static void a_binary_layer_stays_binary(void **state)
{
    const char *binary = scratch_path("binary.usd");
    assert_int_equal(
        sst_convert(scratch_file("text.usda", "#usda 1.0\ndef \"A\" {}\n"), binary, NULL), SST_OK);
    sst_document *document;
    OK(open(binary, (sst_sink){0}, &document));
    OK(set(document, "/A.x", "float", "0.1"));
    OK(save(document, NULL));
    sst_document_close(document);

    sst_file file;
    assert_int_equal(sst_file_read(binary, &file), 0);
    assert_memory_equal(file.bytes, "PXR-USDC", 8);
    sst_file_close(&file);

    OK(open(binary, (sst_sink){0}, &document));
    assert_contains(text_of(document), "float x = 0.1\n");
    sst_document_close(document);
}

static const sst_spec *last_valued_attribute(const sst_spec *spec)
{
    const sst_spec *found =
        spec->kind == SST_SPEC_ATTRIBUTE && sst_spec_field(spec, sst_key_default) ? spec : NULL;
    for (sst_family family = SST_CHILDREN; family <= SST_VARIANT_SETS; family++) {
        for (const sst_spec *member = sst_spec_first(spec, family); member; member = member->next) {
            const sst_spec *inner = last_valued_attribute(member);
            if (inner) {
                found = inner;
            }
        }
    }
    return found;
}

static size_t edited_files;

// Everything before the attribute's line, and after the added text, must be as it was.
static void assert_changed_only(const sst_file *before, const sst_file *after, size_t first,
                                const char *added)
{
    assert_memory_equal(before->bytes, after->bytes, first);
    const char *new_part = strstr(after->bytes + first, added);
    assert_non_null(new_part);
    assert_true(sst_ends_with(before->bytes, new_part + strlen(added)));
}

static void edit_one_attribute(sst_document *document, const char *file)
{
    const sst_layer *layer = sst_document_layer(document);
    const sst_spec *attribute = last_valued_attribute(layer->root);
    sst_file before;
    sst_file after;
    assert_int_equal(sst_file_read(file, &before), 0);
    size_t specs = layer->spec_count;

    // Change the last attribute that has a value, or add one to a layer that has none.
    size_t first = before.size;
    if (attribute) {
        first = sst_spec_field(attribute, sst_key_default)->offset;
        const sst_path *path = sst_spec_path(layer->context, attribute);
        OK(set(document, sst_path_text(layer->context, path), NULL, "AnimationBlock"));
    } else {
        OK(set(document, "/Added.x", "int", "AnimationBlock"));
    }
    OK(save(document, scratch_path("copy.usda")));
    assert_int_equal(sst_file_read(scratch_path("copy.usda"), &after), 0);

    const char *changed = after.bytes + first;
    if (attribute) {
        assert_changed_only(&before, &after, first, "AnimationBlock");
        assert_int_equal(sst_document_layer(document)->spec_count, specs);
        assert_null(memchr(changed, '\n', (size_t)(strstr(changed, "AnimationBlock") - changed)));
    } else {
        assert_changed_only(&before, &after, first, changed);
        assert_int_equal(sst_document_layer(document)->spec_count, specs + 2);
    }
    sst_file_close(&after);

    // Undoing the edit gives back every byte.
    OK(undo(document));
    OK(save(document, scratch_path("copy.usda")));
    assert_int_equal(sst_file_read(scratch_path("copy.usda"), &after), 0);
    assert_int_equal(after.size, before.size);
    assert_memory_equal(after.bytes, before.bytes, before.size);
    sst_file_close(&after);
    sst_file_close(&before);
}

static int visit_file(const char *file, const struct stat *status, int kind)
{
    sst_document *document;
    if (kind == FTW_F && (sst_ends_with(file, ".usda") || sst_ends_with(file, ".usd")) &&
        sst_document_open(file, (sst_sink){0}, &document) == SST_OK) {
        sst_file bytes;
        assert_int_equal(sst_file_read(file, &bytes), 0);
        if (*bytes.bytes == '#') {
            edit_one_attribute(document, file);
            edited_files++;
        }
        sst_file_close(&bytes);
        sst_document_close(document);
    }
    return 0;
}

static void every_text_layer_of_the_corpus_is_edited_without_loss(void **state)
{
    const char *corpus = PROJECT_DIR "/../shared/corpus";
    if (!sst_folder_exists(corpus)) {
        print_message("skipped: ../shared is absent\n");
        skip();
    }
    assert_int_equal(ftw(corpus, visit_file, 16), 0);
    print_message("%zu layers\n", edited_files);
    assert_true(edited_files > 600);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_change_in_place),
        cmocka_unit_test(new_text_follows_the_files_line_ends_and_tabs),
        cmocka_unit_test(lists_grow_in_their_own_style),
        cmocka_unit_test(variants_are_selected_and_entered),
        cmocka_unit_test(connections_replace_list_edits),
        cmocka_unit_test(removal_keeps_comments_and_neighbours),
        cmocka_unit_test(refused_edits_change_nothing),
        cmocka_unit_test(a_file_changed_meanwhile_is_not_overwritten),
        cmocka_unit_test(a_binary_layer_stays_binary),
        cmocka_unit_test(every_text_layer_of_the_corpus_is_edited_without_loss)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
