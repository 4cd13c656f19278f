/* The limits on what connections may hold. One that passes a limit is doomed, and the log says why. */
#pragma once

struct connection;

/* A larger buffer is given up whenever its front is dropped, so no more of it is in use than it holds. */
enum { KEPT_BUFFER_BYTES = 2 << 20 };

/* Call before writing to its reply buffer. */
void connection_limit_replies(struct connection *connection);
/* Call after. It is cheap unless the buffer is large. */
void connection_check_growth(struct connection *connection);
/* Call at the end of its turn. */
void connection_check_memory(struct connection *connection);
void connection_release_buffers(struct connection *connection);
