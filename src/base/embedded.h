/* Files compiled into the library. CMakeLists.txt says which; cmake/Embed.cmake defines them. */
#ifndef SHAPEC_BASE_EMBEDDED_H
#define SHAPEC_BASE_EMBEDDED_H

#include "base/str.h"

/* Both parts are also terminated. */
typedef struct {
    Str name; /* The path below its folder, such as "aten/views.shape". */
    Str bytes;
} EmbeddedFile;

typedef struct {
    const EmbeddedFile *files; /* Sorted by name. */
    size_t count;
} EmbeddedFolder;

extern const EmbeddedFolder embedded_rules;  /* Every .shape file below rules/. */
extern const EmbeddedFolder embedded_assets; /* Every file in src/report/assets/. */

/* NULL if the folder has no such file. */
static inline const EmbeddedFile *embedded_find(const EmbeddedFolder *folder, const char *name)
{
    for (size_t i = 0; i < folder->count; i++)
        if (str_is(folder->files[i].name, name))
            return &folder->files[i];
    return NULL;
}

#endif
