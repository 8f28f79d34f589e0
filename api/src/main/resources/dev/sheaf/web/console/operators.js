// The operators that the engine takes, by where they may stand. ConsoleOperatorsTest holds each list to the engine.

const names = (text) => text.trim().split(/\s+/);

export const STAGES = names(`
  $match $group $sort $limit $project $lookup $unwind $set $addFields $unset $count $skip $sortByCount $facet $bucket $bucketAuto
  $replaceRoot $replaceWith $sample $unionWith $graphLookup $setWindowFields $densify $fill $redact $geoNear $documents $out $merge`);

export const CLAUSES = names(`$and $or $nor $expr $text $jsonSchema $comment $alwaysTrue $alwaysFalse`);

export const CONDITIONS = names(`
  $eq $ne $gt $gte $lt $lte $in $nin $exists $type $regex $options $not $all $size $elemMatch $mod
  $bitsAllSet $bitsAllClear $bitsAnySet $bitsAnyClear $geoWithin $geoIntersects $near $nearSphere $geoNear $within`);

export const ACCUMULATORS = names(`
  $sum $avg $min $max $count $first $last $push $addToSet $mergeObjects $median $percentile $stdDevPop $stdDevSamp
  $firstN $lastN $minN $maxN $top $bottom $topN $bottomN`);

export const WINDOW_FUNCTIONS = names(`
  $sum $avg $min $max $count $first $last $push $addToSet $median $percentile $stdDevPop $stdDevSamp
  $firstN $lastN $minN $maxN $top $bottom $topN $bottomN $covariancePop $covarianceSamp $derivative $integral
  $rank $denseRank $documentNumber $shift $expMovingAvg $locf $linearFill`);

export const EXPRESSIONS = names(`
  $eq $ne $gt $gte $lt $lte $cmp $and $or $not $cond $ifNull $switch $let $literal
  $add $subtract $multiply $divide $mod $abs $ceil $floor $round $trunc $pow $sqrt $exp $ln $log $log10 $rand
  $sin $cos $tan $asin $acos $atan $atan2 $sinh $cosh $tanh $asinh $acosh $atanh $degreesToRadians $radiansToDegrees
  $bitAnd $bitOr $bitXor $bitNot
  $concat $toUpper $toLower $strcasecmp $strLenCP $strLenBytes $substr $substrCP $substrBytes $indexOfCP $indexOfBytes $split
  $trim $ltrim $rtrim $replaceOne $replaceAll $regexMatch $regexFind $regexFindAll $meta
  $size $isArray $arrayElemAt $first $last $slice $concatArrays $range $reverseArray $in $indexOfArray $sortArray $zip
  $map $filter $reduce $sum $avg $min $max $stdDevPop $stdDevSamp $median $percentile $firstN $lastN $minN $maxN
  $setUnion $setIntersection $setDifference $setEquals $setIsSubset $anyElementTrue $allElementsTrue
  $mergeObjects $objectToArray $arrayToObject $getField $setField $unsetField
  $type $isNumber $convert $toBool $toInt $toLong $toDouble $toDecimal $toString $toDate $toObjectId $toUUID $bsonSize $binarySize
  $year $month $dayOfMonth $dayOfYear $dayOfWeek $week $isoWeekYear $isoWeek $isoDayOfWeek $hour $minute $second $millisecond
  $tsSecond $tsIncrement $dateAdd $dateSubtract $dateDiff $dateTrunc $dateToParts $dateFromParts $dateToString $dateFromString`);
