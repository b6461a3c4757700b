/* llvmpipe at its best: buffers uploaded and shaders compiled beforehand, one color attachment,
 * the depth buffer standing for depth, and no reading back while the clock runs. */
#include "backend.h"

#ifdef BENCH_LLVMPIPE
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The depth buffer holds this over z, which keeps its precision at every distance. */
#define NEAR_PLANE 1e-4F

/* Each face has vertices of its own, which know their face and corner from their index.
 * Indexed drawing with gl_PrimitiveID is no faster, even without weights. */
static const char vertex_shader[] =
    "layout(location = 0) uniform mat4 to_clip;\n"
    "layout(location = 0) in vec3 position;\n"
    "flat out int face;\n"
    "out vec2 weights;\n"
    "void main() {\n"
    "    gl_Position = to_clip * vec4(position, 1);\n"
    "    face = gl_VertexID / 3;\n"
    "    weights = vec2(gl_VertexID % 3 == 1, gl_VertexID % 3 == 2);\n"
    "}\n";

static const char fragment_shader[] =
    "flat in int face;\n"
    "in vec2 weights;\n"
    "out ivec4 hit;\n"
    "void main() {\n"
    "    hit = ivec4(face, 0, 0, 0);\n"
    "    if (WEIGHTS == 1)\n"
    "        hit.yzw = floatBitsToInt(vec3(1 - weights.x - weights.y, weights));\n"
    "}\n";

typedef struct device {
    EGLDisplay display;
    EGLContext context;
    GLuint framebuffer; /* of a color image */
} device;

static void open_device(device *self) {
    char threads[16];
    snprintf(threads, sizeof threads, "%d", get_thread_count());
    setenv("LP_NUM_THREADS", threads, 0);
    setenv("LIBGL_ALWAYS_SOFTWARE", "1", 1);
    setenv("GALLIUM_DRIVER", "llvmpipe", 1);
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 5, EGL_NONE};
    self->display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    if (eglInitialize(self->display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API))
        self->context = eglCreateContext(self->display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
    if (!self->context ||
        !eglMakeCurrent(self->display, EGL_NO_SURFACE, EGL_NO_SURFACE, self->context) ||
        !strstr((const char *)glGetString(GL_RENDERER), "llvmpipe"))
        exit_with_error("cannot open llvmpipe with OpenGL 4.5 (EGL error %#x)",
                        (unsigned)eglGetError());
}

static void add_shader(GLuint program, GLenum stage, const char *settings, const char *body) {
    GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 2, (const char *[]){settings, body}, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
}

static void use_program(const char *vertex, const char *fragment, bool with_weights) {
    char settings[64];
    snprintf(settings, sizeof settings, "#version 450\n#define WEIGHTS %d\n", with_weights);
    GLuint program = glCreateProgram();
    add_shader(program, GL_VERTEX_SHADER, settings, vertex);
    add_shader(program, GL_FRAGMENT_SHADER, settings, fragment);
    glLinkProgram(program);
    glUseProgram(program);
}

/* OpenGL's first row is the image's top one. */
static void set_camera(const bary_camera *camera) {
    const int sides[2] = {camera->width, camera->height};
    float to_clip[4][4] = {[2] = {0, 0, 0, NEAR_PLANE}};
    for (int i = 0; i < 4; i++) {
        double z = camera->world_to_camera[2][i];
        for (int axis = 0; axis < 2; axis++) {
            double pixels = camera->K[axis][axis] * camera->world_to_camera[axis][i] +
                            (camera->K[axis][2] + 0.5) * z;
            to_clip[axis][i] = (float)(2 * pixels / sides[axis] - z);
        }
        to_clip[3][i] = (float)z;
    }
    glUniformMatrix4fv(0, 1, GL_TRUE, to_clip[0]);
    glViewport(0, 0, camera->width, camera->height);
    glClipControl(GL_LOWER_LEFT, GL_ZERO_TO_ONE);
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(GL_GREATER);
}

static void attach(GLenum attachment, GLenum format, const bary_camera *camera, int samples) {
    GLuint buffer = 0;
    glCreateRenderbuffers(1, &buffer);
    glNamedRenderbufferStorageMultisample(buffer, samples > 1 ? samples : 0, format, camera->width,
                                          camera->height);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, buffer);
}

static GLuint use_new_framebuffer(void) {
    GLuint framebuffer = 0;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    return framebuffer;
}

static void upload_mesh(const scene *test_scene) {
    GLuint array = 0, buffer = 0;
    size_t count = 3 * test_scene->face_count;
    float(*corners)[3] = allocate(count, sizeof *corners);
    for (size_t i = 0; i < count; i++)
        memcpy(corners[i], test_scene->positions[test_scene->faces[i / 3][i % 3]], sizeof *corners);
    glGenVertexArrays(1, &array);
    glBindVertexArray(array);
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, (GLsizeiptr)(count * sizeof *corners), corners, GL_STATIC_DRAW);
    free(corners);
    glEnableVertexAttribArray(0);
    glVertexAttribPointer(0, 3, GL_FLOAT, GL_FALSE, 0, NULL);
}

static void *start(const workload *work) {
    const bary_camera *camera = &work->scene->camera;
    device *self = allocate(1, sizeof *self);
    open_device(self);
    use_new_framebuffer();
    attach(GL_COLOR_ATTACHMENT0, work->with_weights ? GL_RGBA32I : GL_R32I, camera, 1);
    attach(GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT32F, camera, 1);
    use_program(vertex_shader, fragment_shader, work->with_weights);
    set_camera(camera);
    upload_mesh(work->scene);
    if (glGetError() != GL_NO_ERROR)
        exit_with_error("llvmpipe rejected the scene");
    return self;
}

static void run(void *state, const workload *work) {
    (void)state;
    glClearBufferiv(GL_COLOR, 0, (const GLint[]){-1, 0, 0, 0});
    glClearBufferfv(GL_DEPTH, 0, (const GLfloat[]){0});
    glDrawArrays(GL_TRIANGLES, 0, (GLsizei)(3 * work->scene->face_count));
    glFinish();
}

static void read_back(const bary_hits *hits) {
    GLsizei width = (GLsizei)hits->width, height = (GLsizei)hits->height;
    int32_t(*colors)[4] = allocate(hits->width * hits->height, sizeof *colors);
    glReadPixels(0, 0, width, height, GL_RGBA_INTEGER, GL_INT, colors);
    glReadPixels(0, 0, width, height, GL_DEPTH_COMPONENT, GL_FLOAT, hits->depth);
    for (size_t i = 0; i < hits->width * hits->height; i++) {
        hits->face[i] = colors[i][0];
        hits->depth[i] = hits->face[i] < 0 ? 0 : NEAR_PLANE / hits->depth[i];
        if (hits->weights)
            memcpy((float *)hits->weights + 3 * i, &colors[i][1], sizeof(float[3]));
    }
    free(colors);
}

static void close_device(device *self) {
    eglMakeCurrent(self->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglDestroyContext(self->display, self->context);
    free(self);
}

static void finish(void *state, const workload *work) {
    read_back(&work->hits);
    close_device(state);
}

const backend llvmpipe_backend = {"llvmpipe", start, run, finish};

static const char textured_vertex_shader[] = "layout(location = 0) uniform mat4 to_clip;\n"
                                             "layout(location = 1) uniform mat3 to_camera;\n"
                                             "layout(location = 0) in vec3 position;\n"
                                             "layout(location = 1) in vec3 world_normal;\n"
                                             "layout(location = 2) in vec2 uv;\n"
                                             "out vec3 normal;\n"
                                             "out vec2 texcoord;\n"
                                             "void main() {\n"
                                             "    gl_Position = to_clip * vec4(position, 1);\n"
                                             "    normal = to_camera * world_normal;\n"
                                             "    texcoord = vec2(uv.x, 1 - uv.y);\n"
                                             "}\n";

/* bary's studio light. The image is upside down for OpenGL, so its fronts are our backs. */
static const char textured_fragment_shader[] =
    "uniform sampler2D image;\n"
    "in vec3 normal;\n"
    "in vec2 texcoord;\n"
    "out vec4 color;\n"
    "void main() {\n"
    "    vec3 n = normalize(gl_FrontFacing ? -normal : normal);\n"
    "    float key = max(dot(n, vec3(-0.48, -0.6, -0.64)), 0);\n"
    "    float light = 0.085 - 0.035 * n.y + 0.18 * abs(n.z) + key * (0.4 + 0.22 * key) +\n"
    "                  0.08 * max(dot(n, vec3(0.8, 0.36, -0.48)), 0);\n"
    "    float specular = max(dot(n, vec3(-0.265, -0.331, -0.905)), 0);\n"
    "    for (int i = 0; i < 6; i++)\n"
    "        specular *= specular;\n"
    "    color = vec4(texture(image, texcoord).rgb * light + 0.08 * specular, 1);\n"
    "}\n";

static void upload(GLenum target, const void *data, size_t size) {
    GLuint buffer = 0;
    glGenBuffers(1, &buffer);
    glBindBuffer(target, buffer);
    glBufferData(target, (GLsizeiptr)size, data, GL_STATIC_DRAW);
}

static void upload_textured_mesh(const scene *test_scene, const shading_attributes *attributes) {
    const void *columns[3] = {test_scene->positions, attributes->normals, attributes->uv};
    GLuint array = 0;
    glGenVertexArrays(1, &array);
    glBindVertexArray(array);
    upload(GL_ELEMENT_ARRAY_BUFFER, test_scene->faces,
           test_scene->face_count * sizeof *test_scene->faces);
    for (GLuint i = 0; i < 3; i++) {
        GLint width = i < 2 ? 3 : 2;
        upload(GL_ARRAY_BUFFER, columns[i], test_scene->vertex_count * width * sizeof(float));
        glEnableVertexAttribArray(i);
        glVertexAttribPointer(i, width, GL_FLOAT, GL_FALSE, 0, NULL);
    }
}

static void upload_texture(const bary_image *image) {
    GLuint texture = 0;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_SRGB8_ALPHA8, image->width, image->height, 0, GL_RGBA,
                 GL_UNSIGNED_BYTE, image->pixels);
    glGenerateMipmap(GL_TEXTURE_2D);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
}

static void *start_textured(const workload *work) {
    const bary_camera *camera = &work->scene->camera;
    device *self = allocate(1, sizeof *self);
    open_device(self);
    upload_texture(&work->attributes.image);
    self->framebuffer = use_new_framebuffer();
    attach(GL_COLOR_ATTACHMENT0, GL_SRGB8_ALPHA8, camera, work->samples);
    attach(GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT32F, camera, work->samples);
    glEnable(GL_FRAMEBUFFER_SRGB);
    use_program(textured_vertex_shader, textured_fragment_shader, false);
    set_camera(camera);
    float to_camera[9];
    for (int i = 0; i < 9; i++)
        to_camera[i] = (float)camera->world_to_camera[i / 3][i % 3];
    glUniformMatrix3fv(1, 1, GL_TRUE, to_camera);
    upload_textured_mesh(work->scene, &work->attributes);
    if (glGetError() != GL_NO_ERROR)
        exit_with_error("llvmpipe rejected the scene");
    return self;
}

static void run_textured(void *state, const workload *work) {
    (void)state;
    glClearBufferfv(GL_COLOR, 0, (const GLfloat[4]){0});
    glClearBufferfv(GL_DEPTH, 0, (const GLfloat[]){0});
    glDrawElements(GL_TRIANGLES, (GLsizei)(3 * work->scene->face_count), GL_UNSIGNED_INT, NULL);
    glFinish();
}

/* Unlike bary, it averages its samples after the clock has stopped. */
static void finish_textured(void *state, const workload *work) {
    device *self = state;
    int width = work->color_image.width, height = work->color_image.height;
    GLuint resolved = use_new_framebuffer();
    attach(GL_COLOR_ATTACHMENT0, GL_SRGB8_ALPHA8, &work->scene->camera, 1);
    glBlitNamedFramebuffer(self->framebuffer, resolved, 0, 0, width, height, 0, 0, width, height,
                           GL_COLOR_BUFFER_BIT, GL_NEAREST);
    glReadPixels(0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, work->color_image.pixels);
    close_device(self);
}

const backend llvmpipe_textured_backend = {"llvmpipe", start_textured, run_textured,
                                           finish_textured};
#else
const backend llvmpipe_textured_backend = {.name = "llvmpipe"};
const backend llvmpipe_backend = {.name = "llvmpipe"};
#endif
