# Sets the status skein/attestation on open merge requests, from the attestations in their comments.
# Include it from .gitlab-ci.yml, and see `skein help ci` for the webhook and the schedule that start it.
#
# It needs two CI/CD variables:
#   SKEIN_PACKAGE      what `npm install` should fetch Skein from: a tarball's URL, or a Git URL that
#                      ends in #COMMIT
#   SKEIN_FORGE_TOKEN  a project access token with the scope api; make it protected and masked
#
# A merge request's pipeline runs that request's own files, so this job runs on the default branch only.
skein-attestations:
  image: node:22
  needs: []
  inherit:
    default: [tags]
    variables: false
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: skein-attestations
  timeout: 20 minutes
  variables:
    GIT_DEPTH: "0"
    GIT_SUBMODULE_STRATEGY: none
  script:
    - |
      (cd / && env -u SKEIN_FORGE_TOKEN npm install --global --install-links --prefix "${TMPDIR:-/tmp}/skein" \
        "${SKEIN_PACKAGE:?set the CI/CD variable SKEIN_PACKAGE}")
    - |
      "${TMPDIR:-/tmp}/skein/bin/skein" attest reconcile --forge gitlab --api-url "$CI_API_V4_URL" \
        --project "$CI_PROJECT_PATH" --token-env SKEIN_FORGE_TOKEN --target-url "$CI_JOB_URL"
