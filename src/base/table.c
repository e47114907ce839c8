#include "base/table.h"

enum { FEWEST_SLOTS = 16 };

static void place(Table *table, TableSlot slot)
{
    uint32_t position = slot.hash & table->mask;
    while (table->slots[position].entry)
        position = (position + 1) & table->mask;
    table->slots[position] = slot;
}

static size_t slot_count(const Table *table)
{
    return table->slots ? (size_t)table->mask + 1 : 0;
}

void table_reserve(Arena *arena, Table *table, size_t count)
{
    size_t old_size = slot_count(table);
    if (count <= old_size / 2)
        return;
    if (count > UINT32_MAX / 4)
        arena_fail(arena);
    size_t size = FEWEST_SLOTS;
    while (size / 2 < count)
        size *= 2;

    Table grown = {NEW_ARRAY(arena, TableSlot, size), (uint32_t)(size - 1), table->count};
    for (size_t i = 0; i < old_size; i++)
        if (table->slots[i].entry)
            place(&grown, table->slots[i]);
    arena_discard(arena, table->slots, old_size * sizeof(TableSlot));
    *table = grown;
}

void table_insert(Arena *arena, Table *table, uint64_t hash, uint32_t id)
{
    if (table->count >= slot_count(table) / 2)
        table_reserve(arena, table, (size_t)table->count + 1);
    place(table, (TableSlot){(uint32_t)hash, id + 1});
    table->count++;
}

void table_remove(Table *table, uint64_t hash, uint32_t id)
{
    uint32_t hole = (uint32_t)hash & table->mask;
    while (table->slots[hole].entry != id + 1)
        hole = (hole + 1) & table->mask;

    /* A later slot moves into the hole if its probe would otherwise stop there. */
    for (uint32_t at = (hole + 1) & table->mask; table->slots[at].entry;
         at = (at + 1) & table->mask) {
        if (((at - table->slots[at].hash) & table->mask) >= ((at - hole) & table->mask)) {
            table->slots[hole] = table->slots[at];
            hole = at;
        }
    }
    table->slots[hole] = (TableSlot){0};
    table->count--;
}
