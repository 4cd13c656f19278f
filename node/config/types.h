/* The types of settings. Each comment names the field's C type. */
#pragma once

#include "node/config/setting.h"

extern const struct setting_type boolean_type;   /* bool */
extern const struct setting_type choice_type;    /* An enum. */
extern const struct setting_type integer_type;   /* int64_t */
extern const struct setting_type memory_type;    /* int64_t, in bytes */
extern const struct setting_type text_type;      /* char * */
extern const struct setting_type list_type;      /* char * */
extern const struct setting_type path_type;      /* char *, absolute or empty */
extern const struct setting_type directory_type; /* char *, absolute */

/* Each of these serves one setting. */
extern const struct setting_type acks_type;
extern const struct setting_type client_memory_type;
extern const struct setting_type events_type;
extern const struct setting_type host_type;
extern const struct setting_type hz_type;
extern const struct setting_type mode_type;
extern const struct setting_type output_limits_type;
extern const struct setting_type primary_type;
extern const struct setting_type save_points_type;
extern const struct setting_type threads_type;
extern const struct setting_type user_name_type;

/* For building one type on another. */

/* Appends the cause to why, and returns false. */
PRINTF_LIKE(2) bool refuse(struct buffer *why, const char *format, ...);
/* A count of bytes, with an optional unit: k is 1000 and kb is 1024, and likewise m, mb, g and gb. */
bool parse_byte_count(struct bytes text, int64_t *bytes);
void format_integer(const struct setting *setting, const struct settings *settings, struct buffer *out);
void format_text(const struct setting *setting, const struct settings *settings, struct buffer *out);
