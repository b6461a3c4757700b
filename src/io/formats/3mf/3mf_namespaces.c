/* XML namespaces in a 3MF model part, and the extensions that they stand for. expat cannot resolve
 * them, because xml.c scans most elements itself. */
#include "io/formats/3mf/3mf_reader.h"

#ifdef BARY_HAVE_3MF

#include <stdlib.h>

enum { MAX_BINDINGS = 256, MAX_REQUIRED_EXTENSIONS_BYTES = 256 };

/* Removes what precedes an extension's name, if `uri` is the 3MF Consortium's. */
static bool strip_consortium_prefix(string_view *uri) {
    return consume_prefix(uri, "http://schemas.microsoft.com/3dmanufacturing/") ||
           consume_prefix(uri, "http://schemas.3mf.io/3dmanufacturing/") ||
           consume_prefix(uri, "http://www.hp.com/schemas/3dmanufacturing/");
}

static namespace_kind classify_namespace(string_view uri) {
    if (uri.length == 0)
        return NAMESPACE_UNDECLARED;
    if (!strip_consortium_prefix(&uri))
        return NAMESPACE_FOREIGN;
    if (consume_prefix(&uri, "core/") || consume_prefix(&uri, "material/") ||
        consume_prefix(&uri, "trianglesets/"))
        return NAMESPACE_CORE;
    return equals_ignore_case(uri, "production/2015/06") ? NAMESPACE_PRODUCTION
                                                         : NAMESPACE_EXTENSION;
}

static string_view get_prefix(string_view qualified_name) {
    size_t local_length = strip_namespace_prefix(qualified_name).length;
    return (string_view){qualified_name.start, local_length < qualified_name.length
                                                   ? qualified_name.length - local_length - 1
                                                   : 0};
}

static bool are_strings_equal(string_view a, string_view b) {
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

/* Whether `attribute_name` declares a namespace, and if so for which prefix. */
static bool parse_declaration(string_view attribute_name, string_view *prefix) {
    *prefix = attribute_name;
    return consume_prefix(prefix, "xmlns") && (prefix->length == 0 || consume_prefix(prefix, ":"));
}

static bary_status add_binding(part_reader *reader, const xml_element *element, string_view prefix,
                               string_view uri) {
    if (reader->bindings.count == MAX_BINDINGS)
        return FAIL(reader->model->context, BARY_LIMIT_EXCEEDED,
                    "the namespace declarations in scope exceed the limit of %d", MAX_BINDINGS);
    /* Drafts of the specification had other URIs, so the root element's own counts as core. */
    bool is_root = element->depth == 0 && are_strings_equal(prefix, get_prefix(element->name));
    namespace_binding *binding = dynarray_extend(&reader->bindings, 1);
    TRY(check_allocation(reader->model, binding != NULL));
    *binding = (namespace_binding){bary_duplicate_string(prefix), prefix.length, element->depth,
                                   is_root ? NAMESPACE_CORE : classify_namespace(uri)};
    return check_allocation(reader->model, binding->prefix != NULL);
}

static void pop_bindings(dynamic_array *bindings, int min_depth) {
    const namespace_binding *items = bindings->items;
    while (bindings->count > 0 && items[bindings->count - 1].depth >= min_depth)
        free(items[--bindings->count].prefix);
}

bary_status bary_3mf_update_bindings(part_reader *reader, const xml_element *element) {
    size_t previous_count = reader->bindings.count;
    pop_bindings(&reader->bindings, element->depth);
    bool changed = reader->bindings.count != previous_count;
    for (size_t i = 0; i < element->count; i++) {
        string_view prefix;
        if (element->attributes[i].name.length < strlen("xmlns") ||
            !parse_declaration(element->attributes[i].name, &prefix))
            continue;
        TRY(add_binding(reader, element, prefix, trim_xml_space(element->attributes[i].value)));
        changed = true;
    }
    if (changed)
        reader->default_namespace = bary_3mf_get_namespace(reader, make_string_view(""));
    return BARY_OK;
}

void bary_3mf_free_bindings(part_reader *reader) {
    pop_bindings(&reader->bindings, 0);
    bary_dynarray_free(&reader->bindings);
}

namespace_kind bary_3mf_get_namespace(const part_reader *reader, string_view qualified_name) {
    string_view prefix = get_prefix(qualified_name);
    const namespace_binding *items = reader->bindings.items;
    for (size_t i = reader->bindings.count; i-- > 0;)
        if (are_strings_equal(prefix, (string_view){items[i].prefix, items[i].prefix_length}))
            return items[i].kind;
    return NAMESPACE_UNDECLARED;
}

string_view bary_3mf_get_extension_attribute(const part_reader *reader, const xml_element *element,
                                             namespace_kind namespaces, const char *local_name) {
    for (size_t i = 0; i < element->count; i++) {
        string_view name = element->attributes[i].name, prefix;
        if (equals_ignore_case(strip_namespace_prefix(name), local_name) &&
            !parse_declaration(name, &prefix) &&
            (get_prefix(name).length == 0 || bary_3mf_get_namespace(reader, name) & namespaces))
            return trim_xml_space(element->attributes[i].value);
    }
    return (string_view){NULL, 0};
}

/* The Consortium's other extensions mark each object whose mesh is not its shape, and the build
 * omits those. Nothing is known of a vendor's, and secure content is encrypted. */
static bary_status validate_extension(part_reader *reader, const xml_element *model,
                                      string_view prefix) {
    string_view uri = prefix, declared;
    for (size_t i = 0; i < model->count; i++)
        if (parse_declaration(model->attributes[i].name, &declared) &&
            are_strings_equal(declared, prefix))
            uri = trim_xml_space(model->attributes[i].value);
    namespace_kind kind = classify_namespace(uri);
    (void)strip_consortium_prefix(&uri);
    if (kind == NAMESPACE_CORE || kind == NAMESPACE_PRODUCTION)
        return BARY_OK;
    if (kind != NAMESPACE_EXTENSION || starts_with(uri, "securecontent/"))
        return FAIL(reader->model->context, BARY_FORMAT_ERROR,
                    "requires the extension %s, which bary does not read",
                    bary_quote_string(uri).text);
    return bary_warn(reader->model, "the required extension %s is not applied",
                     bary_quote_string(uri).text);
}

bary_status bary_3mf_validate_extensions(part_reader *reader, const xml_element *model) {
    string_view prefixes = find_attribute(model, "requiredextensions");
    if (prefixes.length > MAX_REQUIRED_EXTENSIONS_BYTES) /* each needs a scan of all attributes */
        return FAIL(reader->model->context, BARY_LIMIT_EXCEEDED,
                    "requiredextensions exceeds the limit of %d bytes",
                    MAX_REQUIRED_EXTENSIONS_BYTES);
    for (size_t start = 0, end = 0; start < prefixes.length; start = ++end) {
        while (end < prefixes.length && !is_xml_space(prefixes.start[end]))
            end++;
        if (end > start)
            TRY(validate_extension(reader, model,
                                   (string_view){prefixes.start + start, end - start}));
    }
    return BARY_OK;
}

#endif
