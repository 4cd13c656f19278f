/* lapse log: prints and verifies a node's files. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "deploy/tool/complain.h"
#include "deploy/tool/log/change_text.h"
#include "deploy/tool/option.h"
#include "deploy/tool/subcommand.h"
#include "node/base/words.h"
#include "replication/disk/recovery.h"
#include "replication/wire.h"

struct printer {
    const char *path;
    bool is_quiet;
    struct buffer text;
};

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static void print_text(struct printer *printer) {
    if (printer->text.size > 0)
        fwrite(printer->text.data, 1, printer->text.size, stdout);
    printer->text.size = 0;
}

static const char *append_members(struct buffer *text, const struct record *record) {
    struct members members;
    if (!wire_unpack_members(record->payload, record->payload_size, &members))
        return "a list of members is malformed";
    buffer_printf(text, "    members");
    for (size_t i = 0; i < members.count; i++)
        buffer_printf(text, " %s:%u", members.list[i].address.host, members.list[i].address.port);
    buffer_printf(text, "\n");
    return NULL;
}

static const char *print_record(struct printer *printer, const struct reader *reader,
                                const struct record *record) {
    if (reader->label.kind != FILE_SNAPSHOT)
        buffer_printf(&printer->text, "  offset %" PRIu64 ", group time %" PRIu64 " ms\n",
                      reader_offset(reader) - RECORD_HEADER_BYTES - record->payload_size,
                      record->time_us / 1000);
    const char *fault =
        record->kind == RECORD_MEMBERS
            ? append_members(&printer->text, record)
            : change_text_append(&printer->text, (struct bytes){record->payload, record->payload_size});
    if (printer->is_quiet)
        printer->text.size = 0;
    print_text(printer);
    return fault;
}

static void print_role(struct printer *printer, const struct role *role) {
    if (role->primary.host[0] == '\0') {
        puts("  the state of a primary");
        return;
    }
    buffer_printf(&printer->text, "  the state of a replica of ");
    words_quote(&printer->text, bytes_from_text(role->primary.host));
    buffer_printf(&printer->text, ":%u\n", role->primary.port);
    print_text(printer);
}

static void print_summary(struct printer *printer, const struct reader *reader) {
    const struct label *label = &reader->label;
    const struct history *history = &label->lineage.history;
    if (label->kind == FILE_STATE) {
        print_role(printer, &label->role);
        return;
    }
    if (label->kind == FILE_SNAPSHOT)
        printf("  a snapshot up to offset %" PRIu64, label->offset);
    else
        printf("  %s from offset %" PRIu64 " to %" PRIu64, label->kind == FILE_TAIL ? "a tail" : "a segment",
               label->offset, reader_offset(reader));
    printf(", in volume %" PRIu64 " and epoch %" PRIu64 "\n", label->volume, history_latest(history)->number);
}

/* Returns how it ended, and sets the problem unless that is READ_END. */
static enum read_result print_file(struct printer *printer, const char *path, struct problem *problem) {
    printf("%s\n", path);
    struct reader reader;
    struct record record;
    enum read_result result = reader_open(&reader, path);
    while (result == READ_RECORD) {
        uint64_t position = reader.position;
        result = reader_next(&reader, &record);
        const char *fault = result == READ_RECORD ? print_record(printer, &reader, &record) : NULL;
        if (fault != NULL)
            result = reader_object(&reader, position, fault);
    }
    if (result == READ_END)
        print_summary(printer, &reader);
    *problem = reader.problem;
    reader_close(&reader);
    return result;
}

static bool show_file(struct printer *printer, const char *path) {
    struct problem problem;
    return print_file(printer, path, &problem) == READ_END || complain("%s", problem.text);
}

/* Whether a tear is damage is for the verdict on the whole folder to say. */
static bool show_member(struct printer *printer, const struct folder *folder, const char *name) {
    struct problem problem;
    enum read_result result = print_file(printer, folder_path_of(folder, name).text, &problem);
    if (result == READ_TORN)
        printf("  torn: %s\n", problem.text);
    return result == READ_END || result == READ_TORN || complain("%s", problem.text);
}

static bool show_members(struct printer *printer, const struct folder *folder,
                         const struct listing *listing) {
    bool is_sound = true;
    for (size_t i = 0; i < listing->tail_count; i++)
        is_sound &= show_file(printer, folder_path_of(folder, listing->tails[i].text).text);
    if (listing->has_state)
        is_sound &= show_member(printer, folder, STATE_NAME);
    if (listing->has_snapshot)
        is_sound &= show_member(printer, folder, SNAPSHOT_NAME);
    for (size_t i = 0; i < listing->segment_count; i++)
        is_sound &= show_member(printer, folder, segment_name(listing->segments[i]).text);
    return is_sound;
}

static const char *pass_over(void *context, const struct record *record) {
    (void)context, (void)record;
    return NULL;
}

static bool judge(const struct folder *folder) {
    struct problem problem;
    struct recovery recovery;
    bool opens = recovery_open(&recovery, folder, &problem) &&
                 recovery_read(&recovery, (struct recovery_visitor){NULL, pass_over}, &problem);
    bool is_cut = recovery.torn_bytes > 0 || recovery.end_segment < recovery.listing.segment_count;
    recovery_close(&recovery);
    if (!opens)
        return complain("a node would not start: %s", problem.text);
    printf("A node would load this folder up to offset %" PRIu64 "%s.\n", recovery.end_offset,
           is_cut ? ", and cut off a torn tail" : "");
    return true;
}

static bool show_folder(struct printer *printer, const char *path) {
    struct problem problem;
    struct folder folder;
    struct listing listing;
    if (!folder_locate(&folder, path, &problem))
        return complain("%s", problem.text);
    if (!is_folder(folder.path))
        *strrchr(folder.path, '/') = '\0'; /* It is the data folder itself, or a copy. */
    if (!folder_list(&folder, &listing, &problem))
        return complain("%s", problem.text);
    bool is_sound = listing_has_data(&listing) || listing.tail_count > 0 ||
                    complain("%s holds no snapshot or log of lapse", folder.path);
    if (is_sound) {
        is_sound = show_members(printer, &folder, &listing);
        is_sound &= judge(&folder);
    }
    listing_release(&listing);
    return is_sound;
}

static bool take_option(void *context, int letter, const char *argument) {
    struct printer *printer = context;
    if (letter == 'q')
        return printer->is_quiet = true;
    if (letter != NOT_AN_OPTION)
        return option_refuse(letter, argument);
    if (printer->path != NULL)
        return complain("name only one folder or file");
    printer->path = optarg;
    return true;
}

static int run(int argc, char **argv) {
    static const struct option known[] = {{"quiet", no_argument, NULL, 'q'}, {0}};
    struct printer printer = {0};
    if (!option_take_all(argc, argv, known, take_option, &printer))
        return EXIT_USAGE;
    const char *path = printer.path;
    if (path == NULL) {
        complain("name a folder or a file");
        return EXIT_USAGE;
    }
    bool is_sound = is_folder(path) ? show_folder(&printer, path) : show_file(&printer, path);
    buffer_release(&printer.text);
    if (fflush(stdout) != 0 || ferror(stdout))
        is_sound = complain("could not write the output: %s", strerror(errno));
    return is_sound ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct subcommand log_subcommand = {
    .name = "log",
    .arguments = "[--quiet] DIR|FILE",
    .summary = "Print and verify a node's snapshot, log and set-aside tails.",
    .details = "DIR is a node's dir, the " FOLDER_NAME " folder in it, or a backup. Nothing is changed, and\n"
               "the node may be running. The status is 1 if anything is damaged or missing.\n"
               "  --quiet  verify the changes without printing them\n",
    .run = run,
};
