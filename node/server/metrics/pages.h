/* What metrics-port serves, and to whom. */
#pragma once

struct evhttp_request;

/* An http_handler for the home loop, whose context is the server. */
void pages_serve(struct evhttp_request *request, void *context);
