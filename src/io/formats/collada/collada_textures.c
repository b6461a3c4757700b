/* From a <texture>, through samplers and surfaces, to its <image>. */
#include "io/formats/collada/collada.h"

#ifdef BARY_HAVE_EXPAT

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

xml_node *bary_collada_find_parameter(const collada_effect *effect, const char *sid) {
    const xml_tree *tree = &effect->file->tree;
    xml_node *override = bary_find_xml_key(tree, effect->instance, "setparam", "ref", sid);
    return override ? override : bary_find_xml_key(tree, effect->element, "newparam", "sid", sid);
}

/* COLLADA 1.5 wraps the URI in <ref>. */
static const char *get_image_uri(const xml_node *image) {
    const xml_node *init_from = find_child(image, "init_from");
    return get_text(get_first_child(init_from) ? find_child(init_from, "ref") : init_from);
}

static bary_status add_hex_image(collada *file, const xml_node *element, int32_t *index) {
    unsigned char *bytes;
    size_t size = 0;
    TRY(ALLOCATE(file, bytes, strlen(element->text) / 2));
    for (const char *text = element->text; *text; text++) {
        if (is_xml_space(*text))
            continue;
        if (!isxdigit((unsigned char)text[0]) || !isxdigit((unsigned char)text[1]))
            return WARN_ELEMENT(file, element, "is not hexadecimal at byte %zu; it is omitted",
                                size);
        bytes[size++] = (unsigned char)strtol((char[]){text[0], text[1], 0}, NULL, 16);
        text++;
    }
    char name[40];
    (void)snprintf(name, sizeof name, "line %zu", element->line);
    return bary_add_image_bytes(file->contents.model, name, bytes, size, index);
}

static bary_status add_image(collada *file, const xml_node *image, int32_t *index) {
    const xml_node *hex = find_child(find_child(image, "init_from"), "hex");
    hex = hex ? hex : find_child(image, "data");
    *index = NO_INDEX;
    if (hex)
        return add_hex_image(file, hex, index);
    if (!*get_image_uri(image))
        return WARN_ELEMENT(file, image, "has no file name or data; it is omitted");
    const char *path;
    TRY(bary_collada_decode_uri(file, get_image_uri(image), false, &path));
    return bary_add_image_file(file->contents.model, path, NULL, index);
}

/* Follows a <texture> to the reference to its image. Exporters may skip the surface, or both the
 * sampler and the surface. */
static const char *get_image_reference(const collada_effect *effect, const xml_node *sampler,
                                       const char *reference) {
    const xml_node *instance = find_child(sampler, "instance_image");
    if (instance)
        return get_attribute(instance, "url");
    reference = sampler ? get_text(find_child(sampler, "source")) : reference;
    const xml_node *surface = find_child(bary_collada_find_parameter(effect, reference), "surface");
    return surface ? get_text(find_child(surface, "init_from")) : reference;
}

static bary_status read_image(const collada_effect *effect, const xml_node *texture,
                              const char *reference, int32_t *index) {
    collada *file = effect->file;
    xml_node *image = bary_collada_resolve(file, effect->element, "image", reference);
    if (!image)
        image = bary_find_xml_key(&file->tree, file->tree.root, "image", "name", reference);
    if (!image)
        return bary_collada_warn_unresolved(file, texture, reference, "the texture is omitted");
    if (!image->cache) {
        int32_t *cached;
        TRY(ALLOCATE(file, cached, 1));
        TRY(add_image(file, image, cached));
        image->cache = cached;
    }
    *index = *(int32_t *)image->cache;
    return BARY_OK;
}

/* The sampler's mode, or else Maya's flags. Exporters write NONE for the default. */
static bary_wrap get_wrap_mode(const xml_node *mode, const xml_node *wrap_flag,
                               const xml_node *mirror_flag) {
    string_view name = make_string_view(get_text(mode));
    if (starts_with(name, "MIRROR") || bary_collada_parse_flag(mirror_flag, false))
        return BARY_WRAP_MIRROR;
    bool clamps = equals_ignore_case(name, "clamp") || equals_ignore_case(name, "border");
    return clamps || !bary_collada_parse_flag(wrap_flag, true) ? BARY_WRAP_CLAMP : BARY_WRAP_REPEAT;
}

static bary_status read_extra_number(collada *file, const xml_node *texture, const char *name,
                                     double *number) {
    const xml_node *element = bary_collada_find_extra(texture, name);
    return element ? bary_collada_parse_numbers(file, element, 0, 1, number) : BARY_OK;
}

/* Maya's texture placement, which other exporters write too. */
static bary_status read_placement(collada *file, const xml_node *texture, uv_map *transform) {
    double rotation = 0;
    TRY(read_extra_number(file, texture, "repeatU", &transform->u[0]));
    TRY(read_extra_number(file, texture, "repeatV", &transform->v[1]));
    TRY(read_extra_number(file, texture, "offsetU", &transform->u[2]));
    TRY(read_extra_number(file, texture, "offsetV", &transform->v[2]));
    TRY(read_extra_number(file, texture, "rotateUV", &rotation));
    if (rotation == 0)
        return BARY_OK;
    return WARN_ELEMENT(file, texture, "has a rotateUV of %g, which is not applied", rotation);
}

bary_status bary_collada_read_texture(const collada_effect *effect, const xml_node *element,
                                      collada_texture *texture) {
    *texture = (collada_texture){.image = NO_INDEX, .mapping = {NULL, IDENTITY_UV_MAP}};
    if (!element)
        return BARY_OK;
    const char *reference = get_attribute(element, "texture");
    const xml_node *sampler =
        find_child(bary_collada_find_parameter(effect, reference), "sampler2D");
    TRY(read_image(effect, element, get_image_reference(effect, sampler, reference),
                   &texture->image));
    if (texture->image == NO_INDEX)
        return BARY_OK;
    texture->sampler.wrap_u =
        get_wrap_mode(find_child(sampler, "wrap_s"), bary_collada_find_extra(element, "wrapU"),
                      bary_collada_find_extra(element, "mirrorU"));
    texture->sampler.wrap_v =
        get_wrap_mode(find_child(sampler, "wrap_t"), bary_collada_find_extra(element, "wrapV"),
                      bary_collada_find_extra(element, "mirrorV"));
    if (equals_ignore_case(make_string_view(get_text(find_child(sampler, "magfilter"))), "nearest"))
        texture->sampler.filter = BARY_FILTER_NEAREST;
    texture->mapping.texcoord = get_attribute(element, "texcoord");
    return read_placement(effect->file, element, &texture->mapping.transform);
}

bary_status bary_collada_record_assets(collada *file) {
    const xml_node *root = file->tree.root;
    for (const xml_node *node = root; node; node = get_next_descendant(root, node)) {
        bool is_image = has_name(node, "image");
        const char *uri = is_image ? get_image_uri(node) : get_attribute(node, "url"), *path;
        if (!*uri || (!is_image && *uri == '#'))
            continue;
        TRY(bary_collada_decode_uri(file, uri, !is_image, &path));
        TRY(bary_record_asset(file->contents.model, make_string_view(path), NULL));
    }
    return BARY_OK;
}

#endif
