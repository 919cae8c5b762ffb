FROM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -o /manager ./cmd

FROM scratch
COPY --from=build /manager /manager
USER 65532
ENTRYPOINT ["/manager"]
