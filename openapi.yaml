openapi: 3.1.0
info:
  title: causal-bounds
  description: Bounds on causal effects under hidden confounding. Upload a table, submit a job, and poll it.
  license:
    name: MIT OR Apache-2.0
    identifier: MIT OR Apache-2.0
  version: 0.1.0
servers:
- url: .
  description: Where this description is served
paths:
  /healthz:
    get:
      tags:
      - operations
      summary: Check that the process is alive
      operationId: health
      responses:
        '200':
          description: Alive
          content:
            text/plain:
              schema:
                type: string
        4XX:
          description: The request is refused; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The service cannot answer; after a 503, try again
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /metrics:
    get:
      tags:
      - operations
      summary: Read metrics for Prometheus
      operationId: metrics
      responses:
        '200':
          description: OpenMetrics text
          content:
            application/openmetrics-text:
              schema:
                type: string
        4XX:
          description: The request is refused; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The service cannot answer; after a 503, try again
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /readyz:
    get:
      tags:
      - operations
      summary: Check that the process can serve
      description: 503 while the database does not answer or its disk is full, and during shutdown.
      operationId: readiness
      responses:
        '200':
          description: Ready
          content:
            text/plain:
              schema:
                type: string
        4XX:
          description: The request is refused; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The service cannot answer; after a 503, try again
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/datasets:
    get:
      tags:
      - datasets
      summary: List datasets
      operationId: list_datasets
      parameters:
      - name: limit
        in: query
        description: The most items on the page.
        required: false
        schema:
          type:
          - integer
          - 'null'
          format: int32
          default: 50
          maximum: 200
          minimum: 1
      - name: after
        in: query
        description: The `next` of the page before.
        required: false
        schema:
          type:
          - string
          - 'null'
      responses:
        '200':
          description: Newest first
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Dataset'
        4XX:
          description: The request is refused; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The service cannot answer; after a 503, try again
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - api_key: []
      - {}
    post:
      tags:
      - datasets
      summary: Upload a table
      description: The format is told from the file's content.
      operationId: upload_dataset
      parameters:
      - name: sheet
        in: query
        description: 'The sheet of a workbook to read. Default: the only one that holds a table.'
        required: false
        schema:
          type: string
      - name: decimal
        in: query
        description: The decimal mark, when the file's numbers do not show it.
        required: false
        schema:
          type: string
          description: The mark between a number's whole part and its fraction.
          enum:
          - point
          - comma
      - name: encoding
        in: query
        description: 'The encoding of a text file with no byte-order mark, such as windows-1252. Default: UTF-8.'
        required: false
        schema:
          type: string
      - name: missing
        in: query
        description: More words or numbers that stand for a missing value, separated by commas.
        required: false
        schema:
          type: string
      - name: categorical
        in: query
        description: Columns to read as labels, exactly as written, separated by commas.
        required: false
        schema:
          type: string
      - name: numeric
        in: query
        description: Columns to read as numbers, such as the codes of a labelled scale, separated by commas.
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/octet-stream:
            schema:
              $ref: '#/components/schemas/FileBytes'
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/FileForm'
          text/csv:
            schema:
              type: string
        required: true
      responses:
        '201':
          description: The stored dataset
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dataset'
        4XX:
          description: The request is refused; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The service cannot answer; after a 503, try again
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - api_key: []
      - {}
  /v1/datasets/{id}:
    get:
      tags:
      - datasets
      summary: Describe a dataset
      operationId: get_dataset
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The dataset's columns
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dataset'
        4XX:
          description: The request is refused; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The service cannot answer; after a 503, try again
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - api_key: []
      - {}
    delete:
      tags:
      - datasets
      summary: Delete a dataset
      description: Refused with 409 while an unfinished job uses it. Finished jobs keep their results.
      operationId: delete_dataset
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        '202':
          description: Deleted; its bytes will be erased shortly
        '204':
          description: Deleted
        4XX:
          description: The request is refused; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The service cannot answer; after a 503, try again
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - api_key: []
      - {}
  /v1/graphs/parse:
    post:
      tags:
      - graphs
      summary: Read a graph's nodes and edges
      description: Nothing is stored. Latent nodes become bidirected edges.
      operationId: parse_graph
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/GraphText'
        required: true
      responses:
        '200':
          description: The graph
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GraphEdges'
        4XX:
          description: The request is refused; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The service cannot answer; after a 503, try again
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - api_key: []
      - {}
  /v1/identify:
    post:
      tags:
      - graphs
      summary: Identify an effect
      description: |-
        Says whether the observed distribution determines the effect in this graph, with the formula or
        the hedge that blocks it. Needs no data.
      operationId: identify
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Question'
        required: true
      responses:
        '200':
          description: The verdict
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Verdict'
        4XX:
          description: The request is refused; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The service cannot answer; after a 503, try again
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - api_key: []
      - {}
  /v1/jobs:
    get:
      tags:
      - jobs
      summary: List jobs
      operationId: list_jobs
      parameters:
      - name: limit
        in: query
        description: The most items on the page.
        required: false
        schema:
          type:
          - integer
          - 'null'
          format: int32
          default: 50
          maximum: 200
          minimum: 1
      - name: after
        in: query
        description: The `next` of the page before.
        required: false
        schema:
          type:
          - string
          - 'null'
      - name: status
        in: query
        description: Only jobs with this status.
        required: false
        schema:
          oneOf:
          - $ref: '#/components/schemas/JobStatus'
          - type: 'null'
      responses:
        '200':
          description: Newest first
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Job'
        4XX:
          description: The request is refused; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The service cannot answer; after a 503, try again
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - api_key: []
      - {}
    post:
      tags:
      - jobs
      summary: Submit a job
      description: Whatever can be known to be wrong without reading the rows is refused now, with 422.
      operationId: submit_job
      parameters:
      - name: Idempotency-Key
        in: header
        description: Sending the same key and request again returns the first job
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Request'
        required: true
      responses:
        '202':
          description: The job is stored and will run
          headers:
            Location:
              schema:
                type: string
              description: Where to poll
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        4XX:
          description: The request is refused; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The service cannot answer; after a 503, try again
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - api_key: []
      - {}
  /v1/jobs/{id}:
    get:
      tags:
      - jobs
      summary: Poll a job
      operationId: get_job
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      - name: wait
        in: query
        description: Holds the reply until the job ends or this many seconds, at most 50, have passed.
        required: false
        schema:
          type:
          - number
          - 'null'
          format: double
          minimum: 0
      responses:
        '200':
          description: The job, with its result once it has one
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        4XX:
          description: The request is refused; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The service cannot answer; after a 503, try again
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - api_key: []
      - {}
    delete:
      tags:
      - jobs
      summary: Delete a job
      description: An unfinished job is stopped.
      operationId: delete_job
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        '202':
          description: Deleted; its bytes will be erased shortly
        '204':
          description: Deleted
        4XX:
          description: The request is refused; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The service cannot answer; after a 503, try again
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - api_key: []
      - {}
  /v1/jobs/{id}/cancel:
    post:
      tags:
      - jobs
      summary: Cancel a job
      description: A job that has already ended stays as it is.
      operationId: cancel_job
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The job in its final state
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        4XX:
          description: The request is refused; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The service cannot answer; after a 503, try again
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - api_key: []
      - {}
  /v1/jobs/{id}/events:
    get:
      tags:
      - jobs
      summary: Follow a job
      description: |-
        A `progress` event, with `{status, progress}`, comes at once and at each change. The last event
        is `done`, with the whole job. A stream that ends without it should be opened again.
      operationId: follow_job
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: Server-sent events
          content:
            text/event-stream:
              schema:
                $ref: '#/components/schemas/JobEvent'
        4XX:
          description: The request is refused; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The service cannot answer; after a 503, try again
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - api_key: []
      - {}
  /v1/jobs/{id}/plot.svg:
    get:
      tags:
      - results
      summary: Draw the result
      operationId: get_plot
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      - name: chart
        in: query
        description: '`effects` (the default), `sensitivity`, `ladder`, `contour` or `overlap`.'
        required: false
        schema:
          type: string
          description: Which picture of a result to draw.
          enum:
          - effects
          - sensitivity
          - ladder
          - contour
          - overlap
      - name: theme
        in: query
        description: '`auto` (the default), `light` or `dark`.'
        required: false
        schema:
          type: string
          description: The colours of a picture.
          enum:
          - auto
          - light
          - dark
      - name: width
        in: query
        description: In pixels.
        required: false
        schema:
          type: integer
          format: int32
          default: 760
          maximum: 2000
          minimum: 280
      responses:
        '200':
          description: The picture
          content:
            image/svg+xml:
              schema:
                type: string
        4XX:
          description: The request is refused; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The service cannot answer; after a 503, try again
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - api_key: []
      - {}
  /v1/jobs/{id}/probabilities:
    post:
      tags:
      - graphs
      summary: Evaluate a learned distribution
      operationId: probabilities
      parameters:
      - name: id
        in: path
        description: A job with the `distribution` estimand
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Events'
        required: true
      responses:
        '200':
          description: One probability for each event
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Probabilities'
        4XX:
          description: The request is refused; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The service cannot answer; after a 503, try again
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - api_key: []
      - {}
  /v1/jobs/{id}/reading.txt:
    get:
      tags:
      - results
      summary: Read the result in one paragraph
      operationId: get_reading
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: Plain words
          content:
            text/plain:
              schema:
                type: string
        4XX:
          description: The request is refused; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The service cannot answer; after a 503, try again
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - api_key: []
      - {}
  /v1/jobs/{id}/result.csv:
    get:
      tags:
      - results
      summary: Download the effects
      description: One row for each effect. An open side is an empty cell.
      operationId: get_result_csv
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: CSV that is safe in a spreadsheet
          content:
            text/csv:
              schema:
                type: string
        4XX:
          description: The request is refused; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The service cannot answer; after a 503, try again
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - api_key: []
      - {}
  /v1/jobs/{id}/samples:
    post:
      tags:
      - graphs
      summary: Sample from a learned distribution
      operationId: samples
      parameters:
      - name: id
        in: path
        description: A job with the `distribution` estimand
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Draws'
        required: true
      responses:
        '200':
          description: One column for each variable
          content:
            text/csv:
              schema:
                type: string
        4XX:
          description: The request is refused; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The service cannot answer; after a 503, try again
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - api_key: []
      - {}
components:
  schemas:
    AndersonRubin:
      type: object
      description: Each set is a union of ranges, and is empty when every slope is rejected.
      required:
      - classical
      properties:
        classical:
          type: array
          items:
            $ref: '#/components/schemas/Range'
          description: For independent errors of equal variance.
        robust:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/Range'
          description: Robust to unequal variances, weights and clusters; null when the instruments are too many.
    Assumptions:
      type: object
      description: Beliefs about the response. Shapes hold for the mean response of every hidden type of individual.
      properties:
        response:
          $ref: '#/components/schemas/Response'
          description: The family of each individual's curve.
          default:
            type: auto
        tolerance:
          type:
          - number
          - 'null'
          format: double
          description: The misfit allowed, as a root mean square in standard deviations of the outcome.
          default: null
        max_confounding:
          type:
          - number
          - 'null'
          format: double
          description: The spread of mean responses across hidden types, in standard deviations of the outcome.
          default: null
        outcome_range:
          type:
          - array
          - 'null'
          items:
            type:
            - number
            - 'null'
            format: double
          description: The least and greatest mean response, in the outcome's units. Either may be null.
          default: null
        confounder_r2:
          oneOf:
          - $ref: '#/components/schemas/ConfounderShares'
            description: The shares of the outcome and of the treatment that a hidden cause may explain.
          - type: 'null'
          default: null
        max_odds_ratio:
          type:
          - number
          - 'null'
          format: double
          description: How far a hidden cause may move the odds of a two-valued treatment, either way.
          default: null
          maximum: 1000
          minimum: 1
        missing_outcomes:
          $ref: '#/components/schemas/MissingOutcomes'
          description: 'Default: `at_random`.'
          default: at_random
        monotone:
          type: object
          description: By treatment (by mediator, in the mediator design).
          default: {}
          additionalProperties:
            $ref: '#/components/schemas/Direction'
          propertyNames:
            type: string
        curvature:
          type: object
          description: By treatment (by mediator, in the mediator design).
          default: {}
          additionalProperties:
            $ref: '#/components/schemas/Curvature'
          propertyNames:
            type: string
        max_slope:
          type: object
          description: The steepest response, in outcome units per unit of the named treatment or mediator.
          default: {}
          additionalProperties:
            type: number
            format: double
          propertyNames:
            type: string
        direct_effect:
          type: object
          description: |-
            Lets an instrument, or a treatment in the mediator design, act directly on the outcome with
            a slope in this range, in outcome units per unit of the named column.
          default: {}
          additionalProperties:
            $ref: '#/components/schemas/SlopeRange'
          propertyNames:
            type: string
        no_defiers:
          type: boolean
          description: Raising the instrument lowers nobody's treatment.
          default: false
        rank_invariance:
          type: boolean
          description: |-
            The instruments never reorder individuals' treatments, though effects may differ with hidden causes.
            With neither this nor `homogeneous_effects`, one of the two is assumed to hold.
          default: false
        homogeneous_effects:
          type: boolean
          description: Hidden causes shift the outcome and not the effect, as two-stage least squares assumes.
          default: false
        max_curvature:
          type: object
          description: |-
            By treatment, with an instrument: the root mean square of the response's second derivative, in outcome
            units per squared unit. Default: 1.5 times that of the curve that the data show.
          default: {}
          additionalProperties:
            type: number
            format: double
          propertyNames:
            type: string
      additionalProperties: false
    Bin:
      type: object
      description: The share of the data from one value to another; the two are equal for a single level.
      required:
      - from
      - to
      - share
      properties:
        from:
          $ref: '#/components/schemas/Level'
          description: The least value.
        to:
          $ref: '#/components/schemas/Level'
          description: The greatest value.
        share:
          type: number
          format: double
          description: From 0 to 1, allowing for weights.
    Cluster:
      oneOf:
      - type: string
        description: Those that share a label of this column.
      - type: array
        items:
          type: string
        description: Those that share a label of either column, such as a firm or a year.
      description: Which rows may be correlated.
    Coefficient:
      type: object
      description: A slope, in outcome units per unit of the treatment.
      required:
      - estimate
      - std_error
      properties:
        estimate:
          type: number
          format: double
          description: The slope.
        std_error:
          type: number
          format: double
          description: Its standard error.
        robustness_value:
          type:
          - number
          - 'null'
          format: double
          description: |-
            For least squares: the share of what remains of both treatment and outcome that a hidden cause must
            explain to bring the slope to zero (Cinelli and Hazlett 2020).
    ColumnSummary:
      type: object
      description: What is known of one column.
      required:
      - name
      - type
      - missing
      - fingerprint
      properties:
        name:
          type: string
          description: As requests name it.
        type:
          $ref: '#/components/schemas/ColumnType'
          description: Numbers or labels.
        missing:
          type: integer
          description: The rows with no value.
          minimum: 0
        distinct:
          type:
          - integer
          - 'null'
          description: The number of distinct values; null for a numeric column with more than 100.
          minimum: 0
        levels:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/Level'
          description: The sorted distinct values; null when there are more than 100.
        min:
          type:
          - number
          - 'null'
          format: double
          description: The least number; null for labels.
        max:
          type:
          - number
          - 'null'
          format: double
          description: The greatest number; null for labels.
        fingerprint:
          type: string
          description: Equal for columns that hold the same values.
        problem:
          type:
          - string
          - 'null'
          description: Why no job can use this column, naming the line.
    ColumnType:
      type: string
      description: What a column holds.
      enum:
      - numeric
      - categorical
    Comparisons:
      type: object
      description: Linear estimates, by treatment. Errors are robust (HC1), or clustered when `cluster` is set.
      properties:
        ols:
          type:
          - object
          - 'null'
          description: Least squares, which ignores hidden confounding.
          additionalProperties:
            $ref: '#/components/schemas/Coefficient'
          propertyNames:
            type: string
        two_stage:
          type:
          - object
          - 'null'
          description: Two-stage least squares. Absent when the instruments are too few.
          additionalProperties:
            $ref: '#/components/schemas/Coefficient'
          propertyNames:
            type: string
        first_stage_f:
          type:
          - object
          - 'null'
          description: The strength of the instruments.
          additionalProperties:
            $ref: '#/components/schemas/FirstStageF'
          propertyNames:
            type: string
        anderson_rubin:
          oneOf:
          - $ref: '#/components/schemas/AndersonRubin'
            description: 'For one treatment: the slopes that the Anderson-Rubin test does not reject.'
          - type: 'null'
        sargan_p:
          type:
          - number
          - 'null'
          format: double
          description: The p-value of Sargan's test that the instruments agree, when there are more than treatments.
    ConfounderShares:
      type: object
      description: 'The partial R² of a hidden cause: its shares of what the covariates leave unexplained.'
      required:
      - outcome
      - treatment
      properties:
        outcome:
          type: number
          format: double
          description: Of the outcome, given the treatment too.
          maximum: 1
          minimum: 0
        treatment:
          type: number
          format: double
          description: Of the treatment.
          minimum: 0
          exclusiveMaximum: 1
      additionalProperties: false
    Curvature:
      type: string
      description: Which way a response bends.
      enum:
      - convex
      - concave
    Dataset:
      type: object
      description: An uploaded table.
      required:
      - id
      - name
      - created_at
      - rows
      - columns
      - notes
      properties:
        id:
          type: string
        name:
          type:
          - string
          - 'null'
          description: The file's name, if it came in a form.
        created_at:
          type: string
          format: date-time
        rows:
          type: integer
          minimum: 0
        columns:
          type: array
          items:
            $ref: '#/components/schemas/ColumnSummary'
        notes:
          type: array
          items:
            type: string
          description: What was done to read the file, such as skipping title rows.
    Design:
      oneOf:
      - $ref: '#/components/schemas/DesignInstrument'
      - $ref: '#/components/schemas/DesignMediator'
      - $ref: '#/components/schemas/DesignAdjustment'
      - $ref: '#/components/schemas/DesignConfounded'
      - $ref: '#/components/schemas/DesignGraph'
      description: What is known about how the columns cause one another.
    DesignAdjustment:
      type: object
      description: Given the covariates, the treatments are as good as randomly assigned.
      required:
      - type
      properties:
        type:
          type: string
          enum:
          - adjustment
    DesignConfounded:
      type: object
      description: Treatments and outcome share hidden causes.
      required:
      - type
      properties:
        type:
          type: string
          enum:
          - confounded
    DesignGraph:
      type: object
      description: Any mixed graph, such as `Z -> X; X -> Y; X <-> Y`.
      required:
      - graph
      - type
      properties:
        graph:
          type: string
          description: As arrows, or as DAGitty or DOT writes it.
        clusters:
          type: object
          description: Nodes that stand for several columns.
          additionalProperties:
            type: array
            items:
              type: string
          propertyNames:
            type: string
        type:
          type: string
          enum:
          - graph
    DesignInstrument:
      type: object
      description: The instruments move the treatments, and reach the outcome in no other way.
      required:
      - instruments
      - type
      properties:
        instruments:
          type: array
          items:
            type: string
          description: Their columns.
        type:
          type: string
          enum:
          - instrument
    DesignMediator:
      type: object
      description: The treatments act only through the mediators. Both may be confounded with the outcome.
      required:
      - mediators
      - type
      properties:
        mediators:
          type: array
          items:
            type: string
          description: Their columns.
        type:
          type: string
          enum:
          - mediator
    Direction:
      type: string
      description: Which way a monotone response goes.
      enum:
      - increasing
      - decreasing
    DiscreteSettings:
      type: object
      description: The settings of the `discrete` method.
      properties:
        test_independences:
          type: boolean
          description: Tests the independences that a graph's missing edges imply, and rejects it if one clearly fails.
          default: true
      additionalProperties: false
    Draws:
      type: object
      description: Rows to draw under one intervention.
      required:
      - do
      - rows
      properties:
        do:
          type: object
          description: A level for every treatment of the job.
          additionalProperties:
            $ref: '#/components/schemas/Level'
          propertyNames:
            type: string
        rows:
          type: integer
          maximum: 10000000
          minimum: 0
        seed:
          type: integer
          format: int64
          minimum: 0
      additionalProperties: false
    Effect:
      type: object
      description: The answer for one intervention.
      required:
      - at
      - status
      properties:
        at:
          type: object
          description: The value of every treatment.
          additionalProperties:
            $ref: '#/components/schemas/Level'
          propertyNames:
            type: string
        group:
          type: object
          description: 'With `by`: that column, and the group''s value or quartile.'
          additionalProperties:
            $ref: '#/components/schemas/Level'
          propertyNames:
            type: string
        status:
          $ref: '#/components/schemas/Status'
          description: How the solve ended.
        bounds:
          oneOf:
          - $ref: '#/components/schemas/Range'
            description: The range of effects that the data and assumptions allow; a point when identified.
          - type: 'null'
        interval:
          oneOf:
          - $ref: '#/components/schemas/Range'
            description: '`bounds` plus sampling error: the figure to quote.'
          - type: 'null'
        drift_allowance:
          oneOf:
          - $ref: '#/components/schemas/Range'
            description: |-
              The part of `interval`, beyond sampling error, that allows for what the covariates' learners or a dose's
              curve missed: how far each end was moved.
          - type: 'null'
        sharp:
          type:
          - boolean
          - 'null'
          description: False when `bounds` is valid but may be wider than the assumptions require.
        outside_data:
          type: boolean
          description: True when a treatment is set beyond its observed range.
        ols:
          type:
          - number
          - 'null'
          format: double
          description: The same effect as least squares sees it.
        two_stage:
          type:
          - number
          - 'null'
          format: double
          description: The same effect as two-stage least squares sees it.
        search:
          oneOf:
          - $ref: '#/components/schemas/Search'
            description: For the neural and generative methods.
          - type: 'null'
    Estimand:
      oneOf:
      - $ref: '#/components/schemas/EstimandMean'
      - $ref: '#/components/schemas/EstimandProbability'
      - $ref: '#/components/schemas/EstimandSlope'
      - $ref: '#/components/schemas/EstimandBenefit'
      - $ref: '#/components/schemas/EstimandEffectVariance'
      - $ref: '#/components/schemas/EstimandDistribution'
      description: The quantity to bound.
    EstimandBenefit:
      type: object
      description: The probability that the outcome takes `value` under `at` and not under `versus`.
      required:
      - value
      - type
      properties:
        value:
          $ref: '#/components/schemas/Level'
          description: One of the outcome's values.
        type:
          type: string
          enum:
          - benefit
    EstimandDistribution:
      type: object
      description: 'The joint distribution of `over` (default: every untreated node), as a stored model.'
      required:
      - type
      properties:
        over:
          type:
          - array
          - 'null'
          items:
            type: string
          description: Untreated nodes.
        type:
          type: string
          enum:
          - distribution
    EstimandEffectVariance:
      type: object
      description: The variance, over individuals, of the outcome under `at` less that under `versus`.
      required:
      - type
      properties:
        type:
          type: string
          enum:
          - effect_variance
    EstimandMean:
      type: object
      description: The mean of the outcome under the intervention.
      required:
      - type
      properties:
        population:
          $ref: '#/components/schemas/Population'
          description: 'Default: `all`.'
        scale:
          $ref: '#/components/schemas/Scale'
          description: 'Default: `difference`.'
        type:
          type: string
          enum:
          - mean
    EstimandProbability:
      type: object
      description: The probability that the outcome takes `value`.
      required:
      - value
      - type
      properties:
        value:
          $ref: '#/components/schemas/Level'
          description: One of the outcome's values.
        population:
          $ref: '#/components/schemas/Population'
          description: 'Default: `all`.'
        scale:
          $ref: '#/components/schemas/Scale'
          description: 'Default: `difference`.'
        type:
          type: string
          enum:
          - probability
    EstimandSlope:
      type: object
      description: The average effect of one more unit of the treatment. It takes no `at` or `versus`.
      required:
      - type
      properties:
        population:
          $ref: '#/components/schemas/Population'
          description: 'Default: `all`.'
        type:
          type: string
          enum:
          - slope
    Events:
      type: object
      description: Events whose probabilities are wanted under one intervention.
      required:
      - do
      - events
      properties:
        do:
          type: object
          description: A level for every treatment of the job.
          additionalProperties:
            $ref: '#/components/schemas/Level'
          propertyNames:
            type: string
        events:
          type: array
          items:
            type: object
            additionalProperties:
              $ref: '#/components/schemas/Level'
            propertyNames:
              type: string
          description: Variables that an event leaves out are summed out.
      additionalProperties: false
    FileBytes:
      type: string
      format: binary
      description: The bytes of a file.
    FileForm:
      type: object
      required:
      - file
      properties:
        file:
          $ref: '#/components/schemas/FileBytes'
    FirstStageF:
      type: object
      description: The F statistic of the instruments in a linear first stage; null when they fit it exactly.
      properties:
        classical:
          type:
          - number
          - 'null'
          format: double
          description: For independent errors of equal variance.
        robust:
          type:
          - number
          - 'null'
          format: double
          description: Robust to unequal variances, weights and clusters.
    FirstStageKind:
      type: string
      description: The model of treatments given instruments, or of mediators given treatments.
      enum:
      - flow
      - gaussian
    GenerativeSettings:
      type: object
      description: How hard to search.
      properties:
        restarts:
          type: integer
          description: Searches for each side of each effect. Each starts from the fitted model, with its own draws.
          default: 1
          maximum: 20
          minimum: 1
        rounds:
          type: integer
          description: Updates of the multiplier.
          default: 30
          maximum: 1000
          minimum: 1
        steps_per_round:
          type: integer
          description: Gradient steps between updates of the multiplier.
          default: 25
          maximum: 1000
          minimum: 1
      additionalProperties: false
    GraphEdges:
      type: object
      description: A graph as the service understands it. An edge is a pair of indices into `nodes`.
      required:
      - nodes
      - directed
      - bidirected
      properties:
        nodes:
          type: array
          items:
            type: string
          description: Causes come before their effects.
        directed:
          type: array
          items:
            type: array
            items:
              type: integer
              minimum: 0
        bidirected:
          type: array
          items:
            type: array
            items:
              type: integer
              minimum: 0
          description: Pairs that share a hidden cause.
    GraphText:
      type: object
      required:
      - graph
      properties:
        graph:
          type: string
          description: Arrows, DAGitty or DOT.
          example: Z -> X; X -> Y; X <-> Y
      additionalProperties: false
    HedgeNodes:
      type: object
      description: 'The witness that an effect is not identifiable: Shpitser and Pearl''s F and F′.'
      required:
      - outer
      - inner
      properties:
        outer:
          type: array
          items:
            type: string
          description: Nodes tied together by hidden causes, a treatment among them, all upstream of `inner`.
        inner:
          type: array
          items:
            type: string
          description: The untreated part of `outer` through which the outcomes are reached.
    Instrument:
      type: object
      description: A node that moves with the treatments, and with the outcomes only through them.
      required:
      - name
      - given
      properties:
        name:
          type: string
          description: The node.
        given:
          type: array
          items:
            type: string
          description: A minimal set of covariates that it needs.
    Job:
      type: object
      description: A request and how it stands.
      required:
      - id
      - status
      - progress
      - created_at
      - finished_at
      - request
      - result
      - error
      properties:
        id:
          type: string
        status:
          $ref: '#/components/schemas/JobStatus'
        progress:
          $ref: '#/components/schemas/Progress'
        created_at:
          type: string
          format: date-time
        finished_at:
          type:
          - string
          - 'null'
          format: date-time
        request:
          $ref: '#/components/schemas/Request'
        result:
          oneOf:
          - $ref: '#/components/schemas/Report'
            description: Null unless the job has succeeded.
          - type: 'null'
        error:
          oneOf:
          - $ref: '#/components/schemas/Problem'
            description: Null unless the job has failed.
          - type: 'null'
    JobEvent:
      type: object
      description: One server-sent event.
      required:
      - event
      - data
      properties:
        event:
          type: string
          description: '`progress` or `done`.'
        data:
          type: string
          description: JSON text.
    JobStatus:
      type: string
      enum:
      - queued
      - running
      - succeeded
      - failed
      - cancelled
    Level:
      oneOf:
      - type: number
        format: double
        description: For a numeric column.
      - type: boolean
        description: For a yes/no column, which holds 1 and 0.
      - type: string
        description: For a column of labels.
      description: A value of a column, in the user's units or labels.
    Method:
      oneOf:
      - $ref: '#/components/schemas/MethodAuto'
      - $ref: '#/components/schemas/MethodConvex'
      - $ref: '#/components/schemas/MethodNeural'
      - $ref: '#/components/schemas/MethodGenerative'
      - $ref: '#/components/schemas/MethodDiscrete'
      description: A method and its settings.
    MethodAuto:
      type: object
      description: '`discrete` when every column has few levels, otherwise the best method for the design.'
      required:
      - type
      properties:
        type:
          type: string
          enum:
          - auto
    MethodConvex:
      type: object
      description: A convex program over all rows, solved to its optimum.
      required:
      - type
      properties:
        first_stage:
          oneOf:
          - $ref: '#/components/schemas/FirstStageKind'
            description: 'Default: `gaussian`.'
          - type: 'null'
        type:
          type: string
          enum:
          - convex
    MethodDiscrete:
      type: object
      description: Exact identification and linear programs for tables of categories.
      required:
      - type
      properties:
        test_independences:
          type: boolean
          description: Tests the independences that a graph's missing edges imply, and rejects it if one clearly fails.
          default: true
        type:
          type: string
          enum:
          - discrete
    MethodGenerative:
      type: object
      description: A search over generative models of any graph.
      required:
      - type
      properties:
        restarts:
          type: integer
          description: Searches for each side of each effect. Each starts from the fitted model, with its own draws.
          default: 1
          maximum: 20
          minimum: 1
        rounds:
          type: integer
          description: Updates of the multiplier.
          default: 30
          maximum: 1000
          minimum: 1
        steps_per_round:
          type: integer
          description: Gradient steps between updates of the multiplier.
          default: 25
          maximum: 1000
          minimum: 1
        type:
          type: string
          enum:
          - generative
    MethodNeural:
      type: object
      description: Algorithm 1 of Stochastic Causal Programming.
      required:
      - type
      properties:
        restarts:
          type: integer
          description: Searches for each side of each effect, from different starting weights.
          default: 5
          maximum: 100
          minimum: 1
        rounds:
          type: integer
          description: The most updates of the multipliers. A search stops sooner when its value has settled.
          default: 150
          maximum: 10000
          minimum: 1
        steps_per_round:
          type: integer
          description: Gradient steps between updates of the multipliers.
          default: 30
          maximum: 1000
          minimum: 1
        norm:
          $ref: '#/components/schemas/Norm'
          description: How the gaps at the support points are limited.
          default: sup
        support_points:
          type: integer
          description: Rows at which the model must match the data in that norm.
          default: 100
          maximum: 10000
          minimum: 1
        first_stage:
          $ref: '#/components/schemas/FirstStageKind'
          description: The model of the causes given their parents.
          default: flow
        audit:
          type: boolean
          description: |-
            Models must also fit all the rows, in root mean square. `false` is the published recipe,
            whose values depend on when the search stops.
          default: true
        type:
          type: string
          enum:
          - neural
    MissingOutcomes:
      type: string
      description: Why some rows have no outcome.
      enum:
      - at_random
      - monotone
      - anything
    NeuralSettings:
      type: object
      description: The defaults are those of the paper, with the audit added.
      properties:
        restarts:
          type: integer
          description: Searches for each side of each effect, from different starting weights.
          default: 5
          maximum: 100
          minimum: 1
        rounds:
          type: integer
          description: The most updates of the multipliers. A search stops sooner when its value has settled.
          default: 150
          maximum: 10000
          minimum: 1
        steps_per_round:
          type: integer
          description: Gradient steps between updates of the multipliers.
          default: 30
          maximum: 1000
          minimum: 1
        norm:
          $ref: '#/components/schemas/Norm'
          description: How the gaps at the support points are limited.
          default: sup
        support_points:
          type: integer
          description: Rows at which the model must match the data in that norm.
          default: 100
          maximum: 10000
          minimum: 1
        first_stage:
          $ref: '#/components/schemas/FirstStageKind'
          description: The model of the causes given their parents.
          default: flow
        audit:
          type: boolean
          description: |-
            Models must also fit all the rows, in root mean square. `false` is the published recipe,
            whose values depend on when the search stops.
          default: true
      additionalProperties: false
    Norm:
      type: string
      description: How the misfit at the support points is measured.
      enum:
      - sup
      - l2
    Page_Dataset:
      type: object
      description: Part of a list, newest first. Large items make a page shorter than its `limit`.
      required:
      - items
      - next
      properties:
        items:
          type: array
          items:
            type: object
            description: An uploaded table.
            required:
            - id
            - name
            - created_at
            - rows
            - columns
            - notes
            properties:
              id:
                type: string
              name:
                type:
                - string
                - 'null'
                description: The file's name, if it came in a form.
              created_at:
                type: string
                format: date-time
              rows:
                type: integer
                minimum: 0
              columns:
                type: array
                items:
                  $ref: '#/components/schemas/ColumnSummary'
              notes:
                type: array
                items:
                  type: string
                description: What was done to read the file, such as skipping title rows.
        next:
          type:
          - string
          - 'null'
          description: Pass this as `after` for the next page. Null on the last page.
    Page_Job:
      type: object
      description: Part of a list, newest first. Large items make a page shorter than its `limit`.
      required:
      - items
      - next
      properties:
        items:
          type: array
          items:
            type: object
            description: A request and how it stands.
            required:
            - id
            - status
            - progress
            - created_at
            - finished_at
            - request
            - result
            - error
            properties:
              id:
                type: string
              status:
                $ref: '#/components/schemas/JobStatus'
              progress:
                $ref: '#/components/schemas/Progress'
              created_at:
                type: string
                format: date-time
              finished_at:
                type:
                - string
                - 'null'
                format: date-time
              request:
                $ref: '#/components/schemas/Request'
              result:
                oneOf:
                - $ref: '#/components/schemas/Report'
                  description: Null unless the job has succeeded.
                - type: 'null'
              error:
                oneOf:
                - $ref: '#/components/schemas/Problem'
                  description: Null unless the job has failed.
                - type: 'null'
        next:
          type:
          - string
          - 'null'
          description: Pass this as `after` for the next page. Null on the last page.
    Population:
      type: string
      description: Whose effect is wanted.
      enum:
      - all
      - treated
      - untreated
      - overlap
      - compliers
    Probabilities:
      type: object
      required:
      - probabilities
      properties:
        probabilities:
          type: array
          items:
            type: number
            format: double
          description: In the order of `events`.
    Problem:
      type: object
      description: What went wrong (RFC 9457).
      required:
      - type
      - title
      - status
      - detail
      properties:
        type:
          type: string
          description: 'Always `about:blank`: the status says what kind of problem this is.'
        title:
          type: string
        status:
          type: integer
          format: int32
          minimum: 0
        detail:
          type: string
          description: Names the field, column or line at fault, and the remedy.
        field:
          type:
          - string
          - 'null'
          description: The path of the request's field that is at fault.
    Progress:
      type: object
      description: How far a job has come, in tasks.
      required:
      - done
      - total
      - fraction
      properties:
        done:
          type: integer
          format: int64
        total:
          type: integer
          format: int64
          description: 1 until the first task has found how many more the job needs.
        fraction:
          type: number
          format: double
          description: '`done` over `total`, plus the finished part of the running tasks.'
    Question:
      type: object
      description: Is P(outcomes | do(treatments)) determined by the observed law?
      required:
      - graph
      properties:
        graph:
          type: string
          description: Arrows such as `Z -> X; X -> Y; X <-> Y`, DAGitty or DOT.
        treatments:
          type:
          - array
          - 'null'
          items:
            type: string
          description: 'Default: the nodes that the graph marks `[exposure]`.'
        outcomes:
          type:
          - array
          - 'null'
          items:
            type: string
          description: 'Default: the nodes that the graph marks `[outcome]`.'
      additionalProperties: false
    Range:
      type: object
      description: A range of numbers. An infinite side is null.
      properties:
        lower:
          type:
          - number
          - 'null'
          format: double
          description: Null when nothing limits it from below.
        upper:
          type:
          - number
          - 'null'
          format: double
          description: Null when nothing limits it from above.
    Report:
      type: object
      description: The answer to a request.
      required:
      - method
      - rows_used
      - rows_dropped
      - effects
      - comparisons
      - assumptions
      - diagnostics
      - warnings
      - histograms
      - settings
      - version
      properties:
        method:
          type: string
          description: The method that gave the answer.
        route:
          type:
          - string
          - 'null'
          description: Why that method, when it was chosen from a graph.
        rows_used:
          type: integer
          format: int64
          description: Observations used. A row with a `count` stands for that many.
          minimum: 0
        rows_dropped:
          type: integer
          format: int64
          description: Rows left out for a missing value, a weight or count of zero, or being alone in a fixed effect's label.
          minimum: 0
        effects:
          type: array
          items:
            $ref: '#/components/schemas/Effect'
          description: In the order of `at`; with `by`, group by group.
        groups:
          type: array
          items:
            $ref: '#/components/schemas/Subgroup'
          description: 'With `by`: the groups that have effects.'
        comparisons:
          $ref: '#/components/schemas/Comparisons'
          description: Ordinary regressions, to set beside the bounds.
        ladder:
          type: array
          items:
            $ref: '#/components/schemas/Rung'
          description: The neighbouring jobs that show what each belief buys.
        robustness:
          oneOf:
          - $ref: '#/components/schemas/Robustness'
            description: How strong a hidden cause must be to explain away a contrast or slope that adjusts for covariates.
          - type: 'null'
        sensitivity:
          type: array
          items:
            $ref: '#/components/schemas/Sensitivity'
          description: Bounds as each assumption is loosened.
        assumptions:
          type: array
          items:
            type: string
          description: Everything that the answer rests on, in plain words.
        diagnostics:
          type: object
          description: The method's tests and checks.
        warnings:
          type: array
          items:
            type: string
          description: What to know before quoting the answer.
        warning_details:
          type: array
          items:
            $ref: '#/components/schemas/WarningDetail'
          description: 'For each of `warnings`, in order: what a program needs to act on it. Absent from older results.'
        histograms:
          type: object
          description: Where each treatment's values lie.
          additionalProperties:
            type: array
            items:
              $ref: '#/components/schemas/Bin'
          propertyNames:
            type: string
        settings:
          type: object
          description: The choices that were made automatically, and the method's settings.
        version:
          type: string
          description: The version of the program. The same version, request and data give the same numbers.
    Request:
      type: object
      description: A causal question about one dataset.
      required:
      - dataset
      - design
      - treatments
      properties:
        dataset:
          type: string
          description: The id of an uploaded dataset. The `run` command takes a file instead.
        design:
          $ref: '#/components/schemas/Design'
          description: What is known of the causal structure.
        treatments:
          type: array
          items:
            type: string
          description: The columns that are set.
        outcome:
          type:
          - string
          - 'null'
          description: Required, except for the `distribution` estimand.
        covariates:
          type: array
          items:
            type: string
          description: Observed columns, fixed before treatment, to adjust for.
        at:
          type:
          - array
          - 'null'
          items:
            type: object
            additionalProperties:
              $ref: '#/components/schemas/Level'
            propertyNames:
              type: string
          description: |-
            Interventions. A treatment left out stays at its mean.
            Default: a grid over the first treatment's quantiles, or every level.
        versus:
          type:
          - object
          - 'null'
          description: Makes each effect the contrast with this intervention.
          additionalProperties:
            $ref: '#/components/schemas/Level'
          propertyNames:
            type: string
        given:
          type: object
          description: Restricts the effect to the subgroup with these values of covariates.
          additionalProperties:
            $ref: '#/components/schemas/Level'
          propertyNames:
            type: string
        by:
          type:
          - string
          - 'null'
          description: Gives every effect for each label or few values of this column, or else for its quartiles.
        weight:
          type:
          - string
          - 'null'
          description: A column of sampling weights.
        count:
          type:
          - string
          - 'null'
          description: A column that says how many observations each row stands for.
        cluster:
          oneOf:
          - $ref: '#/components/schemas/Cluster'
            description: A column of labels, or a list of two; rows that share a label may be correlated.
          - type: 'null'
        fixed_effects:
          type: array
          items:
            type: string
          description: Columns whose labels, or numbers read as labels, each shift the other variables.
        estimand:
          $ref: '#/components/schemas/Estimand'
          description: 'Default: the mean.'
        assume:
          $ref: '#/components/schemas/Assumptions'
          description: 'Further beliefs. Default: none.'
        method:
          $ref: '#/components/schemas/Method'
          description: 'Default: `auto`.'
        confidence:
          type: number
          format: double
          description: The probability that `interval` holds the true effect.
          default: 0.95
          maximum: 0.9999
          minimum: 0.5
        seed:
          type: integer
          format: int64
          description: For the methods that draw random numbers.
          minimum: 0
        sensitivity:
          type: boolean
          description: '`false` leaves out the sensitivity tables and the ladder.'
          default: true
      additionalProperties: false
    Response:
      oneOf:
      - $ref: '#/components/schemas/ResponseAuto'
      - $ref: '#/components/schemas/ResponsePolynomial'
      - $ref: '#/components/schemas/ResponseSpline'
      - $ref: '#/components/schemas/ResponseNeural'
      - $ref: '#/components/schemas/ResponseAdaptive'
      - $ref: '#/components/schemas/ResponseGaussianProcess'
      description: The family of curves that holds each individual's response.
    ResponseAdaptive:
      type: object
      description: '`size` tanh units whose weights are part of the search.'
      required:
      - type
      properties:
        size:
          type:
          - integer
          - 'null'
          description: 'Default: 3 for one or two causes, and otherwise 10.'
          minimum: 0
        type:
          type: string
          enum:
          - adaptive
    ResponseAuto:
      type: object
      description: Any smooth curve. With an instrument, `max_curvature` limits how much it bends.
      required:
      - type
      properties:
        type:
          type: string
          enum:
          - auto
    ResponseGaussianProcess:
      type: object
      description: '`size` draws from a Gaussian process fitted to the data. One treatment only.'
      required:
      - type
      properties:
        size:
          type:
          - integer
          - 'null'
          description: 'Default: 3.'
          minimum: 0
        type:
          type: string
          enum:
          - gaussian_process
    ResponseNeural:
      type: object
      description: The last hidden layer of a network fitted to the data, with `size` units.
      required:
      - type
      properties:
        size:
          type:
          - integer
          - 'null'
          description: 'Default: 3 for one or two causes, and otherwise 10.'
          minimum: 0
        type:
          type: string
          enum:
          - neural
    ResponsePolynomial:
      type: object
      description: Every term up to this total degree.
      required:
      - type
      properties:
        degree:
          type: integer
          description: 1 is a straight line.
          default: 2
          maximum: 6
          minimum: 1
        type:
          type: string
          enum:
          - polynomial
    ResponseSpline:
      type: object
      description: A natural cubic spline in each cause, with knots at its quantiles.
      required:
      - type
      properties:
        knots:
          type: integer
          description: Counting the two outer ones.
          default: 5
          maximum: 20
          minimum: 3
        type:
          type: string
          enum:
          - spline
    Robustness:
      type: object
      description: How strong a hidden cause must be to explain away what adjusting for the covariates finds.
      required:
      - effect
      - estimate
      - bias_scale
      - value
      - interval_value
      - benchmarks
      properties:
        effect:
          type: integer
          description: The index in `effects` of the effect that is followed.
          minimum: 0
        estimate:
          type: number
          format: double
          description: 'With no hidden cause: the point of its bounds that is nearest to zero. For a ratio, that of the difference.'
        bias_scale:
          type: number
          format: double
          description: Shares y of the outcome and x of the treatment move `estimate` by at most this times √(y·x / (1 − x)).
        value:
          type: number
          format: double
          description: 'The robustness value: the share of both outcome and treatment at which `bounds` first holds no effect.'
        interval_value:
          type: number
          format: double
          description: The same for `interval`.
        e_value:
          type:
          - number
          - 'null'
          format: double
          description: 'For a ratio of risks: the risk ratio with both treatment and outcome at which `bounds` first holds 1.'
        interval_e_value:
          type:
          - number
          - 'null'
          format: double
          description: The same for `interval`.
        benchmarks:
          type: object
          description: The shares of a hidden cause as strong as each covariate, the strongest first.
          additionalProperties:
            $ref: '#/components/schemas/ConfounderShares'
          propertyNames:
            type: string
    Rung:
      type: object
      description: The answer to a neighbouring job.
      required:
      - title
      - change
      - effects
      properties:
        title:
          type: string
          description: What it assumes or asks, as a phrase.
        change:
          type: object
          description: Whole top-level fields of a request. The job with these replaced gives exactly `effects`.
        effects:
          type: array
          items:
            $ref: '#/components/schemas/Effect'
          description: In the order of `at`.
    Scale:
      type: string
      description: How a contrast compares its two means.
      enum:
      - difference
      - ratio
    Search:
      type: object
      description: How a local search ended, taking the worse of its two sides.
      required:
      - constraint_gap
      - restart_spread
      - late_movement
      - still_moving
      properties:
        constraint_gap:
          type: number
          format: double
          description: The worst excess over any constraint's allowance; at most 0 for a feasible model.
        restart_spread:
          type: number
          format: double
          description: The range of the values that restarts reached, in the effect's units.
        late_movement:
          type: number
          format: double
          description: How far the value moved in the last tenth of the run, in the effect's units.
        still_moving:
          type: boolean
          description: True when more rounds would probably widen the range.
    Sensitivity:
      type: object
      description: One effect's bounds as one budget grows, the other assumptions staying as stated.
      required:
      - budget
      - unit
      - effect
      - steps
      - benchmarks
      properties:
        budget:
          type: string
          description: The field of `assume` that varies.
        unit:
          type: string
          description: What one unit of the budget means.
        effect:
          type: integer
          description: The index in `effects` of the effect that is followed.
          minimum: 0
        steps:
          type: array
          items:
            $ref: '#/components/schemas/SensitivityStep'
          description: From the smallest budget to the largest.
        least:
          type:
          - number
          - 'null'
          format: double
          description: The least budget that the data allow.
        bounds_reach_zero:
          type:
          - number
          - 'null'
          format: double
          description: 'For a contrast: the budget at which `bounds` first holds zero.'
        interval_reaches_zero:
          type:
          - number
          - 'null'
          format: double
          description: 'For a contrast: the budget at which `interval` first holds zero.'
        benchmarks:
          type: object
          description: 'For scale: the budget that each observed covariate would use up if it were hidden.'
          additionalProperties:
            type: number
            format: double
          propertyNames:
            type: string
    SensitivityStep:
      type: object
      description: The effect at one size of a budget.
      required:
      - value
      - status
      properties:
        value:
          type: number
          format: double
          description: The size of the budget.
        status:
          $ref: '#/components/schemas/Status'
          description: How the solve ended.
        bounds:
          oneOf:
          - $ref: '#/components/schemas/Range'
            description: As for an effect.
          - type: 'null'
        interval:
          oneOf:
          - $ref: '#/components/schemas/Range'
            description: As for an effect.
          - type: 'null'
    SlopeRange:
      oneOf:
      - type: number
        format: double
        description: The largest size, either way.
      - type: array
        items:
          type: number
          format: double
        description: The least and the greatest.
      description: '`s` for any slope from -s to s, or `[least, greatest]`.'
    Status:
      type: string
      description: How far an effect's numbers can be trusted.
      enum:
      - bounded
      - unbounded
      - attained
      - rejected
      - unconverged
    Subgroup:
      type: object
      description: What a result has for one group of `by`, beside its effects.
      required:
      - group
      - rows_used
      - comparisons
      - diagnostics
      - settings
      properties:
        group:
          type: object
          description: The column of `by`, and the group's value or quartile.
          additionalProperties:
            $ref: '#/components/schemas/Level'
          propertyNames:
            type: string
        rows_used:
          type: integer
          format: int64
          description: Observations used.
          minimum: 0
        comparisons:
          $ref: '#/components/schemas/Comparisons'
          description: Ordinary regressions on the group's rows.
        robustness:
          oneOf:
          - $ref: '#/components/schemas/Robustness'
            description: As for a whole result.
          - type: 'null'
        diagnostics:
          type: object
          description: The method's tests and checks.
        settings:
          type: object
          description: The choices that were made automatically.
    Verdict:
      type: object
      description: The answer to a question of identification.
      required:
      - query
      - identifiable
      - free_variables
      - explanation
      properties:
        query:
          type: string
          description: Such as `P(Y | do(X))`.
        identifiable:
          type: boolean
          description: Whether the observed distribution determines the effect.
        formula:
          type:
          - string
          - 'null'
          description: The query in terms of the observed law. Null when there is none, or it is too long to write out.
        latex:
          type:
          - string
          - 'null'
          description: '`formula` in LaTeX.'
        free_variables:
          type: array
          items:
            type: string
          description: Other variables of the formula. Any value of them gives the same result.
        hedge:
          oneOf:
          - $ref: '#/components/schemas/HedgeNodes'
            description: What blocks identification; null if nothing does.
          - type: 'null'
        explanation:
          type: string
          description: The verdict in plain words.
        instruments:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/Instrument'
          description: Nodes that are instruments, each on its own. At most 200 nodes are tried.
        adjustment_sets:
          type:
          - array
          - 'null'
          items:
            type: array
            items:
              type: string
          description: |-
            Up to 20 minimal sets whose adjustment gives the effect, the smallest first. `[[]]` means that no
            adjustment is needed, and `[]` that none will do.
    WarningDetail:
      type: object
      description: A warning, for programs.
      required:
      - code
      - fields
      properties:
        code:
          type: string
          description: Such as `weak_instruments`. It stays the same when the wording changes.
        fields:
          type: array
          items:
            type: string
          description: The fields of the request that it concerns, such as `assume.max_confounding`.
  securitySchemes:
    api_key:
      type: http
      scheme: bearer
