# In a checkout:  docker build -f compose/Dockerfile -t sheaf .
# In the package: docker build -f compose/Dockerfile -t sheaf --target from-package .
FROM eclipse-temurin:17-jre AS runtime
RUN apt-get update \
 && apt-get install -y --no-install-recommends curl \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --system --uid 10001 sheaf \
 && install -d -o sheaf /data /secrets
COPY compose/bin /opt/sheaf/bin
ENV PATH=/opt/sheaf/bin:$PATH SHEAF_DATA_DIR=/data
USER sheaf
EXPOSE 7070
CMD ["sheaf", "serve"]

FROM runtime AS from-package
COPY bin /opt/sheaf/bin
COPY lib /opt/sheaf/lib
COPY sheaf.jar /opt/sheaf/

FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/root/.m2 \
    mvn -B -q -Dquick -Dmaven.test.skip -pl api -am package \
 && mkdir /opt/sheaf \
 && tar -xzf api/target/sheaf-*.tar.gz -C /opt/sheaf --strip-components 1

FROM runtime AS from-source
COPY --from=build /opt/sheaf /opt/sheaf
