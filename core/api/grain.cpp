#include "api/boundary.hpp"
#include "grain/table.hpp"

using namespace quell;

quell_status quell_grain_table_open(quell_log log, const char *path, double frame_rate, quell_grain_table **table) {
    if (!table)
        return QUELL_ERROR_ARGUMENT;
    *table = nullptr;
    return guarded(Log(log), [&] {
        require(path != nullptr, "path is null");
        require_range("frame_rate", frame_rate, 1e-6, 1e6);
        *table = new quell_grain_table{std::make_shared<grain::Table>(Log(log), path, frame_rate)};
    });
}

void quell_grain_table_set_time(quell_grain_table *table, double seconds) {
    if (table)
        table->table->set_time(seconds);
}

quell_status quell_grain_table_close(quell_grain_table *table) {
    const std::unique_ptr<quell_grain_table> owned(table);
    return owned ? guarded(owned->table->log(), [&] { owned->table->finish(); }) : QUELL_OK;
}
