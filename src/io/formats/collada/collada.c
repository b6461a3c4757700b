/* COLLADA 1.4 and 1.5: the entry point, diagnostics and references. */
#include "io/formats/collada/collada.h"
#include "io/formats/readers.h"
#include "io/util/uri.h"

bool bary_is_dae(scanner start, size_t size) {
    (void)size;
    return strstr(start.cursor, "<COLLADA") ||
           (strstr(start.cursor, ":COLLADA") && strstr(start.cursor, "xmlns:"));
}

#ifdef BARY_HAVE_EXPAT

enum { MAX_ESCAPED_ID_BYTES = 1024 };

void bary_collada_locate_error(collada *file, const xml_node *element) {
    builder *model = file->contents.model;
    (void)FAIL_FORMAT(model, "line %zu: <%.40s> %s", element->line, element->name,
                      bary_error(model->context));
}

/* `decoded` has capacity for `text` and its terminator. */
static void decode_escapes(const char *text, char *decoded) {
    while (*text)
        *decoded++ = (char)decode_uri_byte(&text);
    *decoded = '\0';
}

static xml_node *find_id(const collada *file, const xml_node *scope, const char *name,
                         const char *id) {
    xml_node *local = bary_find_xml_key(&file->tree, scope, name, "id", id);
    return local ? local : bary_find_xml_key(&file->tree, file->tree.root, name, "id", id);
}

xml_node *bary_collada_resolve(const collada *file, const xml_node *scope, const char *name,
                               const char *url) {
    const char *id = url + (*url == '#'); /* some exporters omit it */
    xml_node *found = find_id(file, scope, name, id);
    if (found || strlen(id) >= MAX_ESCAPED_ID_BYTES)
        return found;
    char decoded[MAX_ESCAPED_ID_BYTES];
    decode_escapes(id, decoded);
    return find_id(file, scope, name, decoded);
}

bary_status bary_collada_warn_unresolved(collada *file, const xml_node *element, const char *url,
                                         const char *consequence) {
    bool is_external = *url != '#' && strchr(url, '#');
    return WARN_ELEMENT(file, element, "references %s, which is %s; %s", QUOTE(url),
                        is_external ? "in another file" : "not defined", consequence);
}

bary_status bary_collada_decode_uri(collada *file, const char *uri, bool has_fragment,
                                    const char **path) {
    string_view text = {uri, has_fragment ? strcspn(uri, "#") : strlen(uri)};
    if (consume_prefix(&text, "file:"))
        (void)consume_prefix(&text, "//");
    char *decoded;
    TRY(ALLOCATE(file, decoded, text.length + 1));
    decode_escapes(memcpy(decoded, text.start, text.length), decoded);
    *path = decoded;
    return BARY_OK;
}

xml_node *bary_collada_find_extra(const xml_node *element, const char *name) {
    FOR_EACH_CHILD(extra, element, "extra") {
        for (xml_node *node = extra; node; node = get_next_descendant(extra, node))
            if (has_name(node, name) ||
                (has_name(node, "param") && strcmp(get_attribute(node, "name"), name) == 0))
                return node;
    }
    return NULL;
}

bool bary_collada_parse_flag(const xml_node *element, bool fallback) {
    const char *text = get_text(element);
    double number;
    if (*text && bary_parse_decimal(text, &number))
        return number != 0;
    return equals_ignore_case(make_string_view(text), "true") ||
           (fallback && !equals_ignore_case(make_string_view(text), "false"));
}

double bary_collada_get_tool_version(const collada *file, const char *product) {
    const char *name = strstr(file->authoring_tool, product);
    double version;
    return name && bary_parse_decimal(name + strlen(product), &version) ? version : NAN;
}

static bary_status read_up_axis(collada *file) {
    const xml_node *element = find_child(find_child(file->tree.root, "asset"), "up_axis");
    string_view axis = make_string_view(get_text(element));
    builder *model = file->contents.model;
    model->up = equals_ignore_case(axis, "x_up")   ? BARY_UP_X
                : equals_ignore_case(axis, "z_up") ? BARY_UP_Z
                                                   : BARY_UP_Y;
    if (model->up != BARY_UP_Y || axis.length == 0 || equals_ignore_case(axis, "y_up"))
        return BARY_OK;
    return WARN_ELEMENT(file, element, "is %s, not X_UP, Y_UP or Z_UP; Y_UP is assumed",
                        bary_quote_string(axis).text);
}

static bary_status read_document(collada *file, const bary_source *source) {
    static const char *const key_names[] = {"id", "sid", "name", "symbol", "semantic", "ref", NULL};
    TRY(bary_parse_xml_tree(&file->contents, source, key_names, &file->tree));
    if (!has_name(file->tree.root, "COLLADA"))
        return FAIL_ELEMENT(file, file->tree.root, "is the root element; expected <COLLADA>");
    const xml_node *contributor = find_child(find_child(file->tree.root, "asset"), "contributor");
    file->authoring_tool = get_text(find_child(contributor, "authoring_tool"));
    TRY(read_up_axis(file));
    TRY(bary_collada_record_assets(file));
    TRY(bary_collada_read_scene(file));
    builder *model = file->contents.model;
    if (file->contents.face_count == 0 && model->warnings.count > 0)
        return FAIL(model->context, BARY_FORMAT_ERROR, "%s; the model has no faces",
                    *(char **)dynarray_get(&model->warnings, model->warnings.count - 1));
    return bary_flatten_scene(&file->contents);
}

bary_status bary_read_dae(builder *model, const bary_source *source) {
    collada file = {.contents = bary_init_scene(model)};
    file.contents.input_bytes = source->size;
    bary_status status = read_document(&file, source);
    bary_dynarray_free(&file.tree.keys);
    bary_free_scene(&file.contents);
    return status;
}

#else

bary_status bary_read_dae(builder *model, const bary_source *source) {
    (void)source;
    return FAIL_FORMAT(
        model, "bary was built without expat (the package libexpat1-dev), so cannot read COLLADA");
}

#endif
