/* Embree at its best: a high-quality BVH built beforehand, and coherent 4x4 packets of rays. */
#include "backend.h"

#if BENCH_EMBREE == 4
#include <embree4/rtcore.h>
#elif BENCH_EMBREE == 3
#include <embree3/rtcore.h>
#endif

#ifdef BENCH_EMBREE
#include <math.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

typedef struct tracer {
    RTCDevice device;
    RTCScene bvh;
    int threads;
    /* A ray's direction is (u, v, 1) times this, so distance along it is depth. */
    float directions[3][3];
    float eye[3];
} tracer;

static void set_camera(tracer *self, const bary_camera *camera) {
    double eye[3];
    bary_camera_position(camera, eye);
    for (int i = 0; i < 3; i++) {
        double right = camera->world_to_camera[0][i] / camera->K[0][0];
        double down = camera->world_to_camera[1][i] / camera->K[1][1];
        self->directions[0][i] = (float)right;
        self->directions[1][i] = (float)down;
        self->directions[2][i] = (float)(camera->world_to_camera[2][i] - right * camera->K[0][2] -
                                         down * camera->K[1][2]);
        self->eye[i] = (float)eye[i];
    }
}

static void *start(const workload *work) {
    const scene *test_scene = work->scene;
    tracer *self = allocate(1, sizeof *self);
    self->threads = get_thread_count();
    self->device = rtcNewDevice(NULL);
    self->bvh = rtcNewScene(self->device);
    rtcSetSceneBuildQuality(self->bvh, RTC_BUILD_QUALITY_HIGH);
    RTCGeometry mesh = rtcNewGeometry(self->device, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetSharedGeometryBuffer(mesh, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, test_scene->faces,
                               0, sizeof *test_scene->faces, test_scene->face_count);
    /* Embree reads a little past the last position, so it has a copy in a buffer of its own. */
    memcpy(rtcSetNewGeometryBuffer(mesh, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3,
                                   sizeof *test_scene->positions, test_scene->vertex_count),
           test_scene->positions, test_scene->vertex_count * sizeof *test_scene->positions);
    rtcCommitGeometry(mesh);
    rtcAttachGeometry(self->bvh, mesh);
    rtcReleaseGeometry(mesh);
    rtcCommitScene(self->bvh);
    if (rtcGetDeviceError(self->device) != RTC_ERROR_NONE)
        exit_with_error("Embree could not build its BVH");
    set_camera(self, &test_scene->camera);
    return self;
}

static void set_rays(const tracer *self, int left, int top, struct RTCRayHit16 *rays) {
    const float(*basis)[3] = self->directions;
    for (int lane = 0; lane < 16; lane++) {
        float u = (float)(left + (lane & 3));
        float v = (float)(top + (lane >> 2));
        rays->ray.org_x[lane] = self->eye[0];
        rays->ray.org_y[lane] = self->eye[1];
        rays->ray.org_z[lane] = self->eye[2];
        rays->ray.dir_x[lane] = u * basis[0][0] + v * basis[1][0] + basis[2][0];
        rays->ray.dir_y[lane] = u * basis[0][1] + v * basis[1][1] + basis[2][1];
        rays->ray.dir_z[lane] = u * basis[0][2] + v * basis[1][2] + basis[2][2];
        rays->ray.tfar[lane] = INFINITY;
        rays->ray.mask[lane] = ~0U;
        rays->hit.geomID[lane] = rays->hit.primID[lane] = RTC_INVALID_GEOMETRY_ID;
        rays->hit.u[lane] = rays->hit.v[lane] = 0;
    }
}

static void cast_packet(const tracer *self, struct RTCRayHit16 *rays) {
    static const alignas(64) int all[16] = {-1, -1, -1, -1, -1, -1, -1, -1,
                                            -1, -1, -1, -1, -1, -1, -1, -1};
#if BENCH_EMBREE == 4
    struct RTCIntersectArguments arguments;
    rtcInitIntersectArguments(&arguments);
    arguments.flags = RTC_RAY_QUERY_FLAG_COHERENT;
    arguments.feature_mask = RTC_FEATURE_FLAG_TRIANGLE;
    rtcIntersect16(all, self->bvh, rays, &arguments);
#else
    struct RTCIntersectContext arguments;
    rtcInitIntersectContext(&arguments);
    arguments.flags = RTC_INTERSECT_CONTEXT_FLAG_COHERENT;
    rtcIntersect16(all, self->bvh, &arguments, rays);
#endif
}

static void store_packet(const struct RTCRayHit16 *rays, int left, int top, const bary_hits *hits) {
    float depths[16];
    float weights[16][3];
    for (int lane = 0; lane < 16; lane++) {
        bool hit = rays->hit.primID[lane] != RTC_INVALID_GEOMETRY_ID;
        depths[lane] = hit ? rays->ray.tfar[lane] : 0;
        weights[lane][0] = (float)hit - rays->hit.u[lane] - rays->hit.v[lane];
        weights[lane][1] = rays->hit.u[lane];
        weights[lane][2] = rays->hit.v[lane];
    }
    for (size_t row = 0; row < 4; row++) {
        size_t sample = ((size_t)top + row) * hits->width + (size_t)left;
        memcpy(hits->face + sample, rays->hit.primID + 4 * row, sizeof(int32_t[4]));
        memcpy(hits->depth + sample, depths + 4 * row, sizeof(float[4]));
        if (hits->weights)
            memcpy((float *)hits->weights + 3 * sample, weights + 4 * row, sizeof(float[4][3]));
    }
}

static void run(void *state, const workload *work) {
    const tracer *self = state;
    int width = (int)work->hits.width, height = (int)work->hits.height;
    if (width % 4 != 0 || height % 4 != 0)
        exit_with_error("Embree's packets need sides that are multiples of 4");
#pragma omp parallel for schedule(dynamic, 2) num_threads(self->threads)
    for (int top = 0; top < height; top += 4) {
        struct RTCRayHit16 rays;
        memset(&rays, 0, sizeof rays);
        for (int left = 0; left < width; left += 4) {
            set_rays(self, left, top, &rays);
            cast_packet(self, &rays);
            store_packet(&rays, left, top, &work->hits);
        }
    }
}

static void finish(void *state, const workload *work) {
    (void)work;
    tracer *self = state;
    rtcReleaseScene(self->bvh);
    rtcReleaseDevice(self->device);
    free(self);
}

const backend embree_backend = {"Embree " RTC_VERSION_STRING, start, run, finish};
#else
const backend embree_backend = {.name = "Embree"};
#endif
