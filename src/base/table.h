/* A hash index over items that the caller keeps in an array. Zeroed is empty.
 *
 *     uint32_t id;
 *     for (Probe probe = table_probe(&table, hash); table_next(&probe, &id);)
 *         if (same(items[id], key))
 *             return id;
 */
#ifndef SHAPEC_BASE_TABLE_H
#define SHAPEC_BASE_TABLE_H

#include "base/arena.h"

typedef struct {
    uint32_t hash;
    uint32_t entry; /* The id plus one; 0 in a free slot. */
} TableSlot;

typedef struct {
    TableSlot *slots;
    uint32_t mask, count;
} Table;

typedef struct {
    const Table *table;
    uint32_t hash, position;
} Probe;

static inline Probe table_probe(const Table *table, uint64_t hash)
{
    return (Probe){table, (uint32_t)hash, (uint32_t)hash};
}

/* Gives the next id that was inserted with the probe's hash. */
static inline bool table_next(Probe *probe, uint32_t *id)
{
    const Table *table = probe->table;
    while (table->slots) {
        TableSlot slot = table->slots[probe->position & table->mask];
        if (!slot.entry)
            break;
        probe->position++;
        if (slot.hash == probe->hash) {
            *id = slot.entry - 1;
            return true;
        }
    }
    return false;
}

/* After this, inserting up to `count` ids in all cannot fail. */
void table_reserve(Arena *arena, Table *table, size_t count);
void table_insert(Arena *arena, Table *table, uint64_t hash, uint32_t id);

/* The same, after a probe of this table has ended, and if nothing has changed the table since. */
static inline void table_insert_after(Arena *arena, Table *table, Probe probe, uint32_t id)
{
    if (table->count >= table->mask / 2) {
        table_insert(arena, table, probe.hash, id);
        return;
    }
    table->slots[probe.position & table->mask] = (TableSlot){probe.hash, id + 1};
    table->count++;
}

/* The id must be in the table, under this hash. */
void table_remove(Table *table, uint64_t hash, uint32_t id);

#endif
